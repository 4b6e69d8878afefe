#include "shmsim/algorithms/collectives/shared/groups.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "shmsim/base/text.hpp"

namespace shmsim::collectives {

std::vector<Level> levels_of(const Arguments& arguments) {
  std::vector<Level> levels;
  const std::string& by = arguments.text(nest_by);
  for (const Level level : {Level::l3, Level::numa, Level::socket, Level::node}) {
    if (by == "all" || by == name_of(level, level_names)) levels.push_back(level);
  }
  return levels;
}

std::vector<std::vector<int>> group_by(const LocationOf& location_of, std::span<const int> ranks,
                                       Level level) {
  std::vector<std::vector<int>> groups;
  // With the socket in the key, a NUMA node that firmware spreads over two is split.
  std::map<std::array<int, 3>, std::size_t> group_of_part;
  for (const int rank : ranks) {
    const Location at = location_of(rank);
    const int socket = level == Level::node ? 0 : at.socket;
    const auto [part, is_new] =
        group_of_part.try_emplace({at.node, socket, at.part(level)}, groups.size());
    if (is_new) groups.emplace_back();
    groups[part->second].push_back(rank);
  }
  return groups;
}

std::vector<std::vector<int>> nested_groups(const Comm& comm, int root,
                                            std::span<const Level> levels) {
  std::vector<std::vector<int>> own;
  std::vector<int> leaders(comm.size());
  for (int relative = 0; relative < comm.size(); ++relative) {
    leaders[relative] = (root + relative) % comm.size();
  }
  for (const Level level : levels) {
    const auto groups = group_by([&](int rank) { return comm.location(rank); }, leaders, level);
    leaders.clear();
    for (const auto& group : groups) {
      if (std::ranges::count(group, comm.rank()) > 0) own.push_back(group);
      leaders.push_back(group.front());
    }
    if (own.back().front() != comm.rank()) return own;
  }
  own.push_back(leaders);
  return own;
}

Tree tree_in(std::span<const int> group, int rank, const std::function<Tree(Rooted)>& shape) {
  const auto position = static_cast<int>(std::ranges::find(group, rank) - group.begin());
  Tree tree = shape({position, static_cast<int>(group.size())});
  if (!tree.is_root()) tree.parent = group[tree.parent];
  for (int& child : tree.children) child = group[child];
  return tree;
}

Tree nested_tree(const Comm& comm, int root, std::span<const Level> levels,
                 const std::function<Tree(Rooted)>& shape) {
  Tree tree;
  for (const std::vector<int>& group : nested_groups(comm, root, levels)) {
    const Tree part = tree_in(group, comm.rank(), shape);
    tree.parent = part.parent;
    tree.children.insert(tree.children.end(), part.children.begin(), part.children.end());
  }
  return tree;
}

Groups::Groups(int ranks, const LocationOf& location_of, std::span<const Level> levels)
    : group_of_(ranks) {
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  for (const Level level : levels) {
    members_ = group_by(location_of, all, level);
    if (members_.size() > 1 && members_.size() < all.size()) break;
    members_.clear();
  }
  for (const std::vector<int>& group : members_) {
    for (const int rank : group) group_of_[rank] = count();
    leaders_.push_back(group.front());
    order_.insert(order_.end(), group.begin(), group.end());
    equal_ = equal_ && group.size() == members_.front().size();
  }
  in_rank_order_ = std::ranges::is_sorted(order_);
}

int Groups::position_of(int rank) const {
  const std::span<const int> group = members(group_of(rank));
  return static_cast<int>(std::ranges::lower_bound(group, rank) - group.begin());
}

Blocks Groups::blocks(std::size_t block_bytes, std::vector<Extent>& extents) const {
  if (equal_) return Blocks::equal(members_.front().size() * block_bytes);
  extents.clear();
  for (const std::vector<int>& group : members_) {
    append_extent(extents, group.size() * block_bytes);
  }
  return Blocks::varying(extents);
}

}  // namespace shmsim::collectives
