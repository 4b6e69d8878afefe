// Descriptors, mappings and the host's memory, with errors as RunError.
#pragma once

#include <string_view>
#include <utility>

#include "shmsim/algorithms/memory.hpp"

namespace shmsim::native {

/// Throws "cannot <what>: <the text of errno>".
[[noreturn]] void fail(std::string_view what);

/// Owns a file descriptor, or nothing if its number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Readable and writable pages, with mmap's `flags`. Even an empty mapping has its own address.
Bytes map(std::size_t bytes, int flags, const Descriptor& file = Descriptor());
void unmap(Bytes mapping);

/// What the host can give without swapping, capped by the limits of this process's control group.
std::size_t available_memory();

/// The same for one shared allocation, which the limit on file sizes also caps.
std::size_t available_shared_memory();

}  // namespace shmsim::native
