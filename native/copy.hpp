// Copies in user space. The source and the destination must not overlap.
#pragma once

#include <cstring>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::native {

/// Longer copies are split into pieces of this size. For large sizes glibc's memcpy leaves its
/// fastest loop, and for still larger ones it bypasses the caches.
inline constexpr std::size_t longest_plain_memcpy = 256 * kib;
void copy_in_pieces(std::byte* to, ConstBytes from);

inline void copy_plain(std::byte* to, ConstBytes from) {
  if (from.size() > longest_plain_memcpy) return copy_in_pieces(to, from);
  // The compiler inlines this as moves if the size is a small constant, as it is for any header.
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

/// Writes whole lines with streaming stores, which bypass the caches. A later release store
/// publishes them just like ordinary stores.
void copy_streaming(std::byte* to, ConstBytes from);

}  // namespace shmsim::native
