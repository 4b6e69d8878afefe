// A communicator's ranks, divided into groups at one level of the hardware. The first rank of each
// group is its leader. Ranks in one process share one such object.
#pragma once

#include <span>
#include <vector>

#include "shmsim/algorithms/collectives/shared/nesting.hpp"

namespace shmsim::collectives {

class Groups {
 public:
  /// Uses the first level that has several groups, at least one of them with several ranks. If no
  /// level qualifies, there are no groups.
  Groups(int ranks, const LocationOf& location_of, std::span<const Level> levels);

  int count() const { return static_cast<int>(leaders_.size()); }
  std::span<const int> members(int group) const { return members_[group]; }
  std::span<const int> leaders() const { return leaders_; }
  int group_of(int rank) const { return group_of_[rank]; }
  int leader_of(int rank) const { return leaders_[group_of(rank)]; }
  /// The index of a rank within its group.
  int position_of(int rank) const;

  /// All ranks, group by group.
  std::span<const int> order() const { return order_; }
  /// Whether `order()` is the same as rank order.
  bool in_rank_order() const { return in_rank_order_; }

  bool are_equal() const { return equal_; }

  /// One block for each group, which joins its members' blocks in a buffer ordered by group. If the
  /// groups differ in size, the result refers to `extents`.
  Blocks blocks(std::size_t block_bytes, std::vector<Extent>& extents) const;

 private:
  std::vector<std::vector<int>> members_;
  std::vector<int> leaders_;
  std::vector<int> group_of_;
  std::vector<int> order_;
  bool in_rank_order_ = true;
  bool equal_ = true;
};

}  // namespace shmsim::collectives
