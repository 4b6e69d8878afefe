// Copies by the processor itself. The two sides never overlap.
#pragma once

#include <cstring>

#include "shmsim/algorithms/memory.hpp"

namespace shmsim::native {

inline void copy_plain(std::byte* to, ConstBytes from) {
  // The compiler turns a small constant size, that of any header, into moves.
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

/// Writes whole lines past the caches. A later release store publishes them like any others.
void copy_streaming(std::byte* to, ConstBytes from);

}  // namespace shmsim::native
