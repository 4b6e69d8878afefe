// Which fiber is due first.
#pragma once

#include <bit>
#include <vector>

#include "shmsim/base/units.hpp"

namespace shmsim::sim {

inline constexpr Instant never = Instant::max();

/// A tournament tree: any fiber's time can change in log n steps, and ties go to the lower index.
class Calendar {
 public:
  struct Entry {
    Instant due = never;
    int fiber = 0;
  };

  explicit Calendar(int fibers)
      : leaves_(std::bit_ceil(static_cast<std::size_t>(fibers))), tree_(2 * leaves_) {}

  const Entry& first() const { return tree_[1]; }
  Instant due(int fiber) const { return tree_[leaves_ + fiber].due; }

  void set(int fiber, Instant due) {
    std::size_t node = leaves_ + fiber;
    tree_[node] = {due, fiber};
    for (; node > 1; node /= 2) {
      const std::size_t left = node & ~std::size_t{1};
      tree_[node / 2] = tree_[left + (tree_[left + 1].due < tree_[left].due ? 1 : 0)];
    }
  }

 private:
  std::size_t leaves_;
  std::vector<Entry> tree_;
};

}  // namespace shmsim::sim
