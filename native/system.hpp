// The Linux calls that the native back end makes more than once, with errors as RunError.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "shmsim/algorithms/memory.hpp"

namespace shmsim::native {

/// Throws "cannot <what>: <the text of errno>".
[[noreturn]] void fail(std::string_view what);

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of a call that opens something, and fails with `what` if that is an error.
  Descriptor(int opened, std::string_view what);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace shmsim::native
