#include "shmsim/algorithms/collectives/shared/xhc/hierarchy.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "shmsim/base/text.hpp"

namespace shmsim::collectives {
namespace {

/// The named levels and then the node. They are sorted by size, because an L3 may hold several NUMA
/// nodes.
std::vector<Level> smallest_first(std::string_view names, const LocationOf& location_of,
                                  std::span<const int> ranks) {
  std::vector<Level> levels;
  for (const std::string_view name : split(names, '+')) {
    if (name != "flat") levels.push_back(parse_enum<Level>("level", name, level_names));
  }
  std::ranges::sort(levels, {}, [&](Level level) {
    return std::pair(-std::ssize(group_by(location_of, ranks, level)), level);
  });
  levels.push_back(Level::node);
  return levels;
}

}  // namespace

XhcHierarchy::XhcHierarchy(int ranks, const LocationOf& location_of, std::string_view levels)
    : members_for_(ranks) {
  std::vector<int> owners(ranks);
  std::iota(owners.begin(), owners.end(), 0);
  std::vector<int> owner_of = owners;
  for (const Level level : smallest_first(levels, location_of, owners)) {
    const std::vector<std::vector<int>> parts = group_by(location_of, owners, level);
    owners.clear();
    for (const std::vector<int>& part : parts) {
      owners.push_back(part.front());
      if (part.size() == 1) continue;
      for (int rank = 0; rank < ranks; ++rank) {
        const auto member = std::ranges::find(part, owner_of[rank]);
        if (member == part.end()) continue;
        members_for_[rank].push_back(
            {static_cast<int>(groups_.size()), static_cast<int>(member - part.begin())});
        owner_of[rank] = part.front();
      }
      groups_.push_back({part.front(), static_cast<int>(part.size())});
    }
  }
}

bool XhcHierarchy::holds(int group, int rank) const {
  return std::ranges::count(members_for_[rank], group, &Member::group) > 0;
}

}  // namespace shmsim::collectives
