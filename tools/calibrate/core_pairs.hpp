// Picks one representative pair of hardware threads for each distance in a machine.
#pragma once

#include <map>

#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

/// For each distance that occurs, the first thread at that distance from thread 0.
inline std::map<Level, Location> partners_of_first(const Topology& topology) {
  std::map<Level, Location> partners;
  for (std::size_t thread = 1; thread < topology.threads.size(); ++thread) {
    const Location& location = topology.threads[thread].location;
    partners.try_emplace(distance(topology.threads.front().location, location), location);
  }
  return partners;
}

}  // namespace shmsim
