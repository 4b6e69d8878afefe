// Memory mappings, and the amount of memory that the host has available. Errors throw RunError.
#pragma once

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/base/posix.hpp"

namespace shmsim::native {

/// Maps readable and writable pages, with mmap's `flags`. Even an empty mapping has its own
/// address.
Bytes map(std::size_t bytes, int flags, const Descriptor& file = Descriptor());
void unmap(Bytes mapping);

/// Zeroed memory that this process shares with those that it forks from now on.
class InheritedMemory : public Bytes {
 public:
  explicit InheritedMemory(std::size_t bytes);
  InheritedMemory(const InheritedMemory&) = delete;
  InheritedMemory& operator=(const InheritedMemory&) = delete;
  ~InheritedMemory() { unmap(*this); }
};

/// A non-negative random number, with which a process proves that some memory or file is its own.
using Token = std::int64_t;
Token random_token();

/// The memory that the host can provide without swapping, capped by the limits of this process's
/// control group.
std::size_t available_memory();

/// Like `available_memory`, but for one shared allocation, which the file size limit also caps.
std::size_t available_shared_memory();

}  // namespace shmsim::native
