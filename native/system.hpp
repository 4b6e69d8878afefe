// Mappings and the host's memory, with errors as RunError.
#pragma once

#include "shmsim/algorithms/memory.hpp"
#include "shmsim/base/posix.hpp"

namespace shmsim::native {

/// Readable and writable pages, with mmap's `flags`. Even an empty mapping has its own address.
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

/// A random number that is not negative, by which a process proves that something is its own.
using Token = std::int64_t;
Token random_token();

/// What the host can give without swapping, capped by the limits of this process's control group.
std::size_t available_memory();

/// The same for one shared allocation, which the limit on file sizes also caps.
std::size_t available_shared_memory();

}  // namespace shmsim::native
