// Groups a communicator's ranks by the node, or the part of a node, on which they run.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/comm/tree.hpp"

namespace shmsim::collectives {

inline constexpr Parameter nest_by{.name = "by",
                                   .help = "The parts that form groups",
                                   .preset = "all",
                                   .kind = Parameter::Kind::word,
                                   .words = "all|l3|numa|socket|node|none"};

/// The levels that `nest_by` names, smallest first.
std::vector<Level> levels_of(const Arguments& arguments);

/// Where each rank of a communicator runs.
using LocationOf = std::function<Location(int rank)>;

/// Groups `ranks` by their part at `level`. Groups and their members keep the order of `ranks`.
std::vector<std::vector<int>> group_by(const LocationOf& location_of, std::span<const int> ranks,
                                       Level level);

/// The groups that this rank is in, from the smallest up to the first that it does not lead. A
/// group's first rank leads it, and those leaders form the groups of the next level. The leaders of
/// the last level form one more group. The root leads every group that it is in.
std::vector<std::vector<int>> nested_groups(const Comm& comm, int root,
                                            std::span<const Level> levels);

/// One rank's view of a tree over a group, under the group's first rank.
Tree tree_in(std::span<const int> group, int rank, const std::function<Tree(Rooted)>& shape);

/// Builds a tree in which each of the nested groups is a subtree of the given shape. Nearer
/// children come first.
Tree nested_tree(const Comm& comm, int root, std::span<const Level> levels,
                 const std::function<Tree(Rooted)>& shape);

/// A communicator's ranks, divided into groups at one level of the hardware. The first rank of each
/// group is its leader. Ranks in one process share one such object.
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
