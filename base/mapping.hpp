// Zeroed host memory for the simulator, which costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <memory>

namespace shmsim {

struct Unmap {
  std::size_t bytes = 0;  ///< 0 for memory from the heap.
  void operator()(std::byte* address) const;
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Throws RunError if the address space is exhausted.
Mapping map_zeroed(std::size_t bytes);

/// Like `map_zeroed`, but the result need not be page-aligned. Small blocks come from the heap,
/// because Linux allows a process only 65,530 mappings.
Mapping allocate_zeroed(std::size_t bytes);

}  // namespace shmsim
