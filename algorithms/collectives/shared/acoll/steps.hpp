// What the algorithms of AMD's acoll component for Open MPI (ompi/mca/coll/acoll) have in common.
#pragma once

#include <memory>
#include <ranges>
#include <vector>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/groups.hpp"

namespace shmsim::collectives {

/// One of Open MPI's basic algorithms. acoll calls them directly, with no selection in between, so
/// the caller must meet their preconditions.
inline std::unique_ptr<Plan> basic_step(Comm& comm, Collective collective, std::string_view name) {
  const Choice choice = comm.library().registry().parse(collective, name);
  return choice.algorithm->implementation.prepare(comm, choice.arguments);
}

/// For a plan that is constructed from a communicator and the arguments.
template <class OfMessages>
PlanFactory factory_of() {
  return PlanFactory([](Comm& comm, const Arguments& arguments) {
    return std::make_unique<OfMessages>(comm, arguments);
  });
}

/// A communicator's ranks in groups, each led by its lowest rank. Unlike `Groups`, there may be a
/// single group, or a group for each rank.
class AcollGroups {
 public:
  AcollGroups(Comm& comm, Level level)
      : groups_(comm.once([&] {
          const auto ranks = std::views::iota(0, comm.size());
          return group_by([&](int rank) { return comm.location(rank); },
                          std::vector<int>(ranks.begin(), ranks.end()), level);
        })) {
    for (const std::vector<int>& group : *groups_) {
      const auto self = std::ranges::find(group, comm.rank());
      if (self != group.end()) {
        own_ = static_cast<int>(leaders_.size());
        position_ = static_cast<int>(self - group.begin());
      }
      leaders_.push_back(group.front());
    }
  }

  std::span<const int> leaders() const { return leaders_; }
  std::span<const int> members(int group) const { return (*groups_)[group]; }
  /// The index of this rank's group, that group's members, and this rank's index among them.
  int own() const { return own_; }
  std::span<const int> members() const { return members(own_); }
  int position() const { return position_; }
  bool leads() const { return position_ == 0; }

 private:
  std::shared_ptr<const std::vector<std::vector<int>>> groups_;
  std::vector<int> leaders_;
  int own_ = 0;
  int position_ = 0;
};

// The algorithms that are built from messages.
void add_acoll_trees(Registry& registry);
void add_acoll_subgroups(Registry& registry);

}  // namespace shmsim::collectives
