// A communicator as groups at one level, each led by its first rank. All its ranks share one.
#pragma once

#include <span>
#include <vector>

#include "shmsim/algorithms/collectives/shared/nesting.hpp"

namespace shmsim::collectives {

class Groups {
 public:
  /// At the first level that has both several groups and one of several ranks. Without such a
  /// level there are none.
  Groups(int ranks, const LocationOf& location_of, std::span<const Level> levels);

  int count() const { return static_cast<int>(leaders_.size()); }
  std::span<const int> members(int group) const { return members_[group]; }
  std::span<const int> leaders() const { return leaders_; }
  int group_of(int rank) const { return group_of_[rank]; }
  int leader_of(int rank) const { return leaders_[group_of(rank)]; }
  /// Within its group.
  int position_of(int rank) const;

  /// All ranks, group by group.
  std::span<const int> order() const { return order_; }
  /// Whether that is rank by rank.
  bool in_rank_order() const { return in_rank_order_; }

  bool are_equal() const { return equal_; }

  /// Each group's blocks taken together, where they lie group by group. `extents` may hold them.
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
