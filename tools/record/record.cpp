#include "shmsim/tools/record/record.hpp"

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/mpi/preload.hpp"
#include "shmsim/tools/replay/recording.hpp"
#include "shmsim/tools/report/table.hpp"
#include "shmsim/trace/recording/files.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

fs::path recorder_for(const std::string& named, const std::string& launcher) {
  const bool names_abi = std::ranges::count(mpi_names, lower_case(named)) > 0;
  if (!named.empty() && !names_abi) return preload_library("record", MpiWrapper(named));
  const std::optional<Mpi> mpi =
      names_abi ? parse_enum<Mpi>("mpi", named, mpi_names) : mpi_of(launcher);
  if (!mpi) {
    throw InputError(
        "cannot tell which MPI the command uses; name its compiler wrapper, or one of {}",
        fmt::join(mpi_names, ", "));
  }
  if (const std::optional<fs::path> library = preload_library("record", *mpi)) return *library;
  throw InputError(
      "this shmsim was built without {}; name that MPI's compiler wrapper, such as "
      "mpicc, and a recorder is compiled for it",
      name_of(*mpi, mpi_names));
}

void make_empty(const fs::path& directory) {
  std::error_code error;
  if (exists(directory, error) && !(is_directory(directory) && is_empty(directory))) {
    throw InputError("{} exists, and a recording needs a new or empty directory",
                     directory.string());
  }
  create_directories(directory, error);
  if (error) throw InputError("cannot create {}: {}", directory.string(), error.message());
}

/// Returns how the command failed, or nothing.
std::optional<std::string> run_preloaded(const std::vector<std::string>& command,
                                         const std::string& preload, const fs::path& directory) {
  std::string line = fmt::format("{} export {}={}; exec", preload, recording::directory_variable,
                                 shell_word(absolute(directory).string()));
  for (const std::string& word : command) line += ' ' + shell_word(word);
  const int status = run_attached(line);
  if (status == 0) return std::nullopt;
  return fmt::format("{} {}", command.front(), ending_of(status));
}

/// Removes only the recording's files, since the job may have written to the directory too.
void discard(const fs::path& directory) {
  recording::remove_parts(directory);
  for (const fs::path& path : recording::archive_paths(directory)) remove_all(path);
}

/// Joins one job's parts into a recording. If that fails, it removes them.
void finish_job(const fs::path& directory, Report& report) try {
  recording::join_parts(directory);
  // Reads everything, which detects truncation by a full disk.
  const Recording recorded(directory, recording::read_definitions(directory));
  std::ranges::copy(recorded.notes(), std::back_inserter(report.notes));
  report.summary += recorded.memory_traffic_line();
  report.summary +=
      fmt::format("Recorded {} calls of {} over {} s. Next: shmsim replay {} --machine MACHINE\n",
                  recorded.calls, counted(recorded.ranks(), "rank"),
                  short_number(in_seconds(recorded.elapsed)), shell_word(directory.string()));
} catch (const std::exception& error) {
  discard(directory);
  report.failures.push_back(
      fmt::format("there is no recording in {}: {}", directory.string(), error.what()));
}

}  // namespace

Report record_application(const std::vector<std::string>& command, const fs::path& directory,
                          const std::string& mpi) {
  if (command.empty()) throw InputError("record what? For example: -o DIR -- mpirun -np 16 ./app");
  if (directory.empty()) throw InputError("--output: name a directory for the recording");
  if (!output_of("command -v -- " + shell_word(command.front()))) {
    throw InputError("there is no program '{}'", command.front());
  }
  recording::require_otf2();
  const std::string preload =
      preloading(blaming("--mpi", [&] { return recorder_for(mpi, command.front()); }));
  blaming("--output", [&] { make_empty(directory); });

  Report report;
  if (const auto failure = run_preloaded(command, preload, directory))
    report.failures.push_back(*failure);
  for (int job = 1;; ++job) {
    const fs::path own = recording::directory_of_job(directory, job);
    if (!exists(recording::part_of(own, 0))) break;
    finish_job(own, report);
  }
  if (report.summary.empty() && report.failures.empty()) {
    throw RunError("no rank called MPI_Init in a shared MPI library");
  }
  return report;
}

}  // namespace shmsim
