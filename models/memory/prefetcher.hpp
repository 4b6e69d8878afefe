// The effects of a core's hardware prefetchers.
//
// A miss also fetches the lines just past its aligned pair. That shortens a later read of such a
// line, unless the line was written in between. A line's number is its address divided by the line
// size.
#pragma once

#include <cstdint>
#include <utility>

#include "shmsim/models/memory/coherence.hpp"

namespace shmsim {

struct ReadMiss {
  static constexpr std::uintptr_t lines_ahead = 4;

  std::uintptr_t number = 0;
  Instant start;
  Instant done;

  /// Whether this miss has prefetched `line` by `now`, and the prefetched copy is still valid.
  bool has_prefetched(const Line& line, std::uintptr_t its_number, Instant now) const {
    const bool is_ahead = its_number - number <= lines_ahead && its_number / 2 != number / 2;
    return is_ahead && done <= now && line.taken_at <= start;
  }
};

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
