// Zeroed memory of the simulator's own, which costs nothing until it is used.
#pragma once

#include <cstddef>
#include <memory>

namespace shmsim::sim {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* address) const;
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Throws RunError if the address space is exhausted.
Mapping map_zeroed(std::size_t bytes);

}  // namespace shmsim::sim
