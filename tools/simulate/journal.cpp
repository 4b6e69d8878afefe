#include "shmsim/tools/simulate/journal.hpp"

#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view header = R"({"format":"shmsim journal","version":1})";
constexpr std::string_view header_of_any_version = header.substr(0, header.rfind(':'));

void read_header(std::ifstream& file, const fs::path& path) {
  std::string start(header.size(), '\0');
  file.read(start.data(), std::ssize(start));
  start.resize(file.gcount());
  if (header.starts_with(start)) return;  // Even the header may be incomplete.
  if (start.starts_with(header_of_any_version)) {
    throw InputError("{} is the journal of another version of shmsim; remove it", path.string());
  }
  throw InputError("{} is not the journal of a sweep", path.string());
}

void read_entry(const std::string& line, JournalEntries& entries) try {
  const json record = json::parse(line);
  JournalEntry entry{.failure = record.value("failure", ""), .shards = record.at("shards")};
  if (record.contains("measurement")) {
    entry.measurement = record.at("measurement").get<Measurement>();
    if (static_cast<std::size_t>(entry.measurement->protocol) >= protocol_names.size()) return;
  }
  JournalEntry& known = entries[record.at("fingerprint")];
  if (entry.measurement || !known.measurement) known = std::move(entry);
} catch (const json::exception&) {
  return;
}

}  // namespace

void read_journal(const fs::path& path, JournalEntries& entries) {
  std::error_code error;
  if (!is_regular_file(path, error)) {
    throw InputError("cannot read {}: {}", path.string(), error ? error.message() : "not a file");
  }
  std::ifstream file(path);
  if (!file) throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  note_input(path);
  read_header(file, path);
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) read_entry(line, entries);
  }
}

JournalWriter::JournalWriter(fs::path path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (!file_) fail("write " + path_.string());
  // Workers do not inherit this kind of lock. Some file systems have no locks at all.
  is_held_by_another_ =
      lockf(file_.number(), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN);
}

void JournalWriter::start_afresh() const {
  if (ftruncate(file_.number(), 0) != 0) fail("write " + path_.string());
  append(std::string(header) + '\n');
}

void JournalWriter::start_after_last_entry() const {
  append("\n");  // The last entry may be incomplete, so start a new line.
}

void JournalWriter::add(const std::string& fingerprint, const Result& result, int shards) const {
  json record{{"case", identify(result)}, {"fingerprint", fingerprint}, {"shards", shards}};
  if (result.measurement) {
    record["measurement"] = *result.measurement;
  } else {
    record["failure"] = result.failure;
  }
  append(record.dump(-1, ' ', false, json::error_handler_t::replace) + '\n');
}

void JournalWriter::append(std::string_view text) const {
  if (!write_all(file_.number(), text)) fail("write " + path_.string());
}

}  // namespace shmsim
