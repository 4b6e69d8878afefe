// Reads one rank's events in order, a few hundred kilobytes at a time.
#pragma once

#include <memory>

#include "shmsim/trace/recording/definitions.hpp"

namespace shmsim::recording {

/// All members throw InputError, with the file's name, if the file is truncated or damaged.
class Reader {
 public:
  /// The definitions must outlive the reader.
  Reader(const std::filesystem::path& directory, const Definitions& definitions, int rank);
  ~Reader();

  /// Returns false at the end. The event's references are checked against the definitions.
  bool read(Event& event);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shmsim::recording
