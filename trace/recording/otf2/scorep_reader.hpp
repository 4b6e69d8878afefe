// Reads one rank of a trace from Score-P as the events of a recording. docs/applications.md lists
// what it assumes.
#pragma once

#include "shmsim/trace/recording/otf2/scorep_calls.hpp"

namespace shmsim::recording {

class ScorepReader {
 public:
  ScorepReader(const std::filesystem::path& directory, const Definitions& definitions, int rank);

  /// Returns false at the end. Throws InputError.
  bool read(Event& event);
  const RecordReader& records() const { return calls_.records(); }

 private:
  void complete(Action& action, Event& event);
  void place_buffer(Action& message) const;
  void begin_collective(Action& action, Event& event);
  void describe_collective(Action& action) const;

  const Definitions& definitions_;
  int rank_;
  ScorepCalls calls_;
  std::span<const ScorepTrace::Part> uneven_;  // Those that have not begun.
};

}  // namespace shmsim::recording
