// The file to which a sweep appends each result as it finishes. docs/usage.md gives the format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>

#include "shmsim/base/posix.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

struct JournalEntry {
  std::optional<Measurement> measurement;
  std::string failure;
  int shards = 1;  ///< The number of shards into which its sweep was split.
};

/// By the fingerprints of their cases.
using JournalEntries = std::unordered_map<std::string, JournalEntry>;

/// Adds the file's entries, but never replaces a measurement by a failure. Skips lines that are
/// incomplete or damaged. Throws InputError if the file is not a journal of this version.
void read_journal(const std::filesystem::path& path, JournalEntries& entries);

class JournalWriter {
 public:
  /// Opens or creates the file, and locks it against other processes. Throws RunError.
  explicit JournalWriter(std::filesystem::path path);

  /// Whether another process holds the lock. If so, the caller must not write.
  bool is_held_by_another() const { return is_held_by_another_; }

  // These throw RunError.
  void start_afresh() const;
  void start_after_last_entry() const;
  void add(const std::string& fingerprint, const Result& result, int shards) const;

 private:
  void append(std::string_view text) const;

  std::filesystem::path path_;
  Descriptor file_;
  bool is_held_by_another_ = false;
};

}  // namespace shmsim
