// Shared with the MPI programs that we are compared with, so it needs nothing else of ours.
#pragma once

#include <cstddef>

namespace shmsim {

/// How many one-sided transfers are timed as one call. A short one is quicker than the clock.
constexpr int repeats_at(std::size_t bytes) {
  return bytes <= 8192 ? 16 : 1;
}

}  // namespace shmsim
