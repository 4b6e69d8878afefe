// The data that is the same on all ranks of a communicator.
#pragma once

#include <algorithm>
#include <set>

#include "shmsim/algorithms/commons.hpp"
#include "shmsim/algorithms/group.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim {

/// How widely a set of ranks is spread over the hardware.
struct Spread {
  /// The smallest part of a node that holds all the ranks, or `node` if they are on several.
  Level span = Level::core;
  int nodes = 1;

  template <class LocationOf>
  static Spread of(int ranks, LocationOf location_of) {
    const Location first = location_of(0);
    Level farthest = Level::core;
    std::set<int> used{first.node};
    for (int rank = 1; rank < ranks; ++rank) {
      const Location other = location_of(rank);
      farthest = std::max(farthest, distance(first, other));
      used.insert(other.node);
    }
    return {used.size() > 1 ? Level::node : farthest, static_cast<int>(used.size())};
  }
};

struct Membership {
  Group group;
  Spread spread;
  Commons commons;

  /// Returns the data for another communicator of the same ranks.
  Membership twin() const {
    return {group, spread, Commons(commons.is_shared() ? group.size() : 1)};
  }
};

}  // namespace shmsim
