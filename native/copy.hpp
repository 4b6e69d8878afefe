// Copies by the processor itself. The two sides never overlap.
#pragma once

#include <cstring>

#include "shmsim/algorithms/memory.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::native {

/// Past some size, glibc's memcpy leaves its fastest loop, and at last bypasses the caches.
inline constexpr std::size_t longest_plain_memcpy = 256 * kib;
void copy_in_pieces(std::byte* to, ConstBytes from);

inline void copy_plain(std::byte* to, ConstBytes from) {
  if (from.size() > longest_plain_memcpy) return copy_in_pieces(to, from);
  // The compiler turns a small constant size, that of any header, into moves.
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

/// Writes whole lines past the caches. A later release store publishes them like any others.
void copy_streaming(std::byte* to, ConstBytes from);

}  // namespace shmsim::native
