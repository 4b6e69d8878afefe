// The classes into which a machine's pairs of hardware threads fall.
#pragma once

#include <map>

#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

/// For each distance that occurs, the first thread that is so far from thread 0.
inline std::map<Level, Location> partners_of_first(const Topology& topology) {
  std::map<Level, Location> partners;
  for (std::size_t thread = 1; thread < topology.threads.size(); ++thread) {
    const Location& location = topology.threads[thread].location;
    partners.try_emplace(distance(topology.threads.front().location, location), location);
  }
  return partners;
}

}  // namespace shmsim
