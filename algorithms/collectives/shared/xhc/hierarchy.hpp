// XHC's hierarchy. The ranks that share the smallest part of the node form a group, the groups'
// lowest ranks form the groups of the next level, and so on up to one group for the node.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/collectives/shared/groups.hpp"

namespace shmsim::collectives {

constexpr Parameter xhc_hierarchy_parameter(std::string_view name, std::string_view help,
                                            std::string_view preset) {
  return {.name = name,
          .help = help,
          .preset = preset,
          .kind = Parameter::Kind::word,
          .words = "flat|l3|numa|socket|l3+numa|l3+socket|numa+socket|l3+numa+socket"};
}

class XhcHierarchy {
 public:
  struct GroupSize {
    int owner;  ///< Its lowest rank, on whose NUMA node its shared memory lies.
    int members;
  };
  /// A member of a higher group stands for all the ranks below it, whichever of them leads.
  struct Member {
    int group;
    int index;
  };

  /// `levels` is a word of `xhc_hierarchy_parameter`.
  XhcHierarchy(int ranks, const LocationOf& location_of, std::string_view levels);

  /// A group has at least two members. The last group is the top one.
  std::span<const GroupSize> groups() const { return groups_; }
  /// The members that stand for a rank, from its lowest group to the top.
  std::span<const Member> members_for(int rank) const { return members_for_[rank]; }
  bool holds(int group, int rank) const;

 private:
  std::vector<GroupSize> groups_;
  std::vector<std::vector<Member>> members_for_;
};

}  // namespace shmsim::collectives
