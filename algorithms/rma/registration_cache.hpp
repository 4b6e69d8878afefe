// A cache of the buffers that are registered with the network card.
#pragma once

#include <algorithm>
#include <vector>

#include "shmsim/algorithms/memory.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::rma {

/// Evicts the least recently used buffer.
class RegistrationCache {
 public:
  explicit RegistrationCache(std::size_t capacity) : capacity_(capacity) {}

  /// Returns how many pages have to be registered first: none, or all of the buffer's.
  std::size_t use(ConstBytes buffer) {
    const std::uintptr_t address = RemoteAddress::of(buffer.data()).bits;
    const Pages wanted{address / page_bytes, divide_up(address + buffer.size(), page_bytes)};
    const auto known = std::ranges::find_if(entries_, [&](const Pages& pages) {
      return pages.begin <= wanted.begin && wanted.end <= pages.end;
    });
    if (known != entries_.end()) {
      std::rotate(entries_.begin(), known, known + 1);
      return 0;
    }
    entries_.insert(entries_.begin(), wanted);
    if (entries_.size() > capacity_) entries_.pop_back();
    return wanted.end - wanted.begin;
  }

 private:
  struct Pages {
    std::uintptr_t begin;
    std::uintptr_t end;
  };

  std::size_t capacity_;
  std::vector<Pages> entries_;  // The most recently used comes first.
};

}  // namespace shmsim::rma
