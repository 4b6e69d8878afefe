// What a core's prefetchers fetch unasked.
//
// A miss brings its line's twin and the lines just ahead. That shortens a later read of one of
// them, unless it has been written since. Lines go by their numbers: addresses, counted in lines.
#pragma once

#include <cstdint>
#include <utility>

#include "shmsim/models/memory/coherence.hpp"

namespace shmsim {

constexpr Nearness nearness(std::uintptr_t number, std::uintptr_t last_missed) {
  constexpr std::uintptr_t lines_ahead = 4;
  if ((number ^ 1) == last_missed) return Nearness::twin;
  const bool is_ahead = number - last_missed <= lines_ahead && number != last_missed;
  return is_ahead ? Nearness::ahead : Nearness::apart;
}

struct ReadMiss {
  std::uintptr_t number = 0;
  Instant start;
  Instant done;

  /// Whether this miss has prefetched another line by `now`, and that copy is still good.
  bool has_brought(const Line& line, Nearness near, Instant now) const {
    return near != Nearness::apart && done <= now && line.taken_at <= start;
  }
};

/// When the read of a line that was prefetched is done.
inline Instant end_if_prefetched(const LineTransfer& read, Nearness near,
                                 const Parameters& machine) {
  const double share = near == Nearness::twin ? machine.line_pair_share : machine.line_ahead_share;
  return read.start + scaled(read.done - read.start, share);
}

/// The ranges that one side of a core's copies goes through.
class CopyStream {
 public:
  /// Notes a range, and tells whether it starts about where the last one ended.
  bool goes_on(std::uintptr_t address, std::size_t bytes) {
    return address - std::exchange(end_, address + bytes) <= 2 * line_bytes;
  }

 private:
  std::uintptr_t end_ = 0;
};

}  // namespace shmsim
