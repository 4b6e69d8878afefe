// The event queue: finds the fiber that is due first.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "shmsim/base/units.hpp"

namespace shmsim::sim {

/// A tournament tree, in which changing any fiber's time takes log n steps. Each entry is one
/// integer with the time in its high bits and the fiber's index in its low bits, so ties go to the
/// lower index.
class EventQueue {
 public:
  explicit EventQueue(int fibers)
      : leaves_(std::bit_ceil(static_cast<std::size_t>(fibers))),
        index_bits_(std::countr_zero(leaves_)),
        tree_(2 * leaves_, entry(0, never())) {}

  /// The latest time that an entry can hold: 5 hours for 512 fibers, 70 s for 131,072.
  Instant never() const { return Instant(Duration::max() / static_cast<std::int64_t>(leaves_)); }

  int first() const { return static_cast<int>(tree_[1] & (leaves_ - 1)); }
  Instant first_due() const { return time_of(tree_[1]); }
  Instant due(int fiber) const { return time_of(tree_[leaves_ + fiber]); }

  void set(int fiber, Instant due) {
    std::uint64_t winner = entry(fiber, due);
    std::uint64_t* tree = tree_.data();
    for (std::size_t node = leaves_ + fiber; node > 1; node /= 2) {
      tree[node] = winner;
      winner = std::min(winner, tree[node ^ 1]);
    }
    tree[1] = winner;
  }

 private:
  std::uint64_t entry(int fiber, Instant due) const {
    return static_cast<std::uint64_t>(due.time_since_epoch().count()) << index_bits_ | fiber;
  }
  Instant time_of(std::uint64_t entry) const { return Instant(Duration(entry >> index_bits_)); }

  std::size_t leaves_;
  int index_bits_;
  std::vector<std::uint64_t> tree_;
};

}  // namespace shmsim::sim
