// The MPI programs that shmsim is compared with include this header too, so it must not depend on
// the rest of shmsim.
#pragma once

#include <cstddef>

namespace shmsim {

/// How many one-sided transfers are timed as one call. Short ones are too fast to time singly.
constexpr int repeats_at(std::size_t bytes) {
  return bytes <= 8192 ? 16 : 1;
}

}  // namespace shmsim
