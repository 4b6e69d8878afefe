#include "command.hpp"

#include <chrono>

#include <boost/tokenizer.hpp>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::bench {
namespace {

std::string contents(const Descriptor& file) {
  return read_text_file(fmt::format("/proc/self/fd/{}", file.number()), 16 * mib);
}

std::vector<Row> parse_csv(const std::string& text) {
  std::vector<std::string> header;
  std::vector<Row> rows;
  for (const std::string_view line : split(trim(text), '\n')) {
    const boost::tokenizer<boost::escaped_list_separator<char>, const char*> tokens(line);
    const std::vector<std::string> cells(tokens.begin(), tokens.end());
    if (header.empty()) {
      header = cells;
      continue;
    }
    if (cells.size() != header.size()) throw RunError("this is not CSV:\n{}", text);
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column)
      row[header[column]] = cells[column];
  }
  return rows;
}

}  // namespace

Output run(const Command& command) {
  const Descriptor out(memfd_create("out", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));

  const auto start = std::chrono::steady_clock::now();
  ChildProcess child =
      start_program(command, {{out.number(), STDOUT_FILENO}, {errors.number(), STDERR_FILENO}});
  rusage usage{};
  const int status = child.wait(&usage);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  if (status != 0) throw RunError("`{}` failed:\n{}", fmt::join(command, " "), contents(errors));
  return {parse_csv(contents(out)), elapsed.count(), usage.ru_maxrss * kib};
}

Output run_shmsim(const std::string& program, Command arguments) {
  arguments.insert(arguments.begin(), program);
  arguments.emplace_back("--format=csv");
  return run(arguments);
}

}  // namespace shmsim::bench
