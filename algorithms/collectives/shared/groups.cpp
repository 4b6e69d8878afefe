#include "shmsim/algorithms/collectives/shared/groups.hpp"

#include <algorithm>
#include <numeric>

namespace shmsim::collectives {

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
