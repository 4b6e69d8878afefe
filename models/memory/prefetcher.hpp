// The effects of a core's hardware prefetchers.
//
// A miss also fetches the other line of its aligned pair, and the lines just ahead. That shortens a
// later read of such a line, unless the line was written in between. A line's number is its address
// divided by the line size.
#pragma once

#include <cstdint>
#include <utility>

#include "shmsim/models/memory/coherence.hpp"

namespace shmsim {

constexpr Adjacency adjacency(std::uintptr_t number, std::uintptr_t last_missed) {
  constexpr std::uintptr_t lines_ahead = 4;
  if ((number ^ 1) == last_missed) return Adjacency::pair;
  const bool is_ahead = number - last_missed <= lines_ahead && number != last_missed;
  return is_ahead ? Adjacency::ahead : Adjacency::apart;
}

struct ReadMiss {
  std::uintptr_t number = 0;
  Instant start;
  Instant done;

  /// Whether this miss has prefetched `line` by `now`, and the prefetched copy is still valid.
  bool has_prefetched(const Line& line, Adjacency near, Instant now) const {
    return near != Adjacency::apart && done <= now && line.taken_at <= start;
  }
};

/// When a read completes if its line was prefetched.
inline Instant end_if_prefetched(const LineTransfer& read, Adjacency near,
                                 const MachineParameters& machine) {
  const double share = near == Adjacency::pair ? machine.line_pair_share : machine.line_ahead_share;
  return read.start + scaled(read.done - read.start, share);
}

/// Detects sequential access on one side, source or destination, of a core's successive copies.
class CopyStream {
 public:
  /// Records a range, and returns whether it starts at or just after the end of the previous one.
  bool continues(std::uintptr_t address, std::size_t bytes) {
    return address - std::exchange(end_, address + bytes) <= 2 * line_bytes;
  }

 private:
  std::uintptr_t end_ = 0;
};

}  // namespace shmsim
