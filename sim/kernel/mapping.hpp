// Zeroed memory of the simulator's own, which costs nothing until it is used.
#pragma once

#include <cstddef>
#include <memory>

namespace shmsim::sim {

struct Unmap {
  std::size_t bytes = 0;  ///< 0 for memory from the heap.
  void operator()(std::byte* address) const;
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Throws RunError if the address space is exhausted.
Mapping map_zeroed(std::size_t bytes);

/// The same, but not aligned to a page. Linux allows a process only 65,530 mappings, so small
/// blocks come from the heap.
Mapping allocate_zeroed(std::size_t bytes);

}  // namespace shmsim::sim
