// The options of one simulation.
#pragma once

#include <cstddef>

namespace shmsim {
struct Network;
}  // namespace shmsim

namespace shmsim::sim {

class Observer;

struct Options {
  Observer* observer = nullptr;
  /// Lets a rank run ahead of the others while it computes or hits its own cache. This does not
  /// change any simulated time.
  bool run_ahead = true;
  /// Whether the simulated kernel allows cross-memory attach.
  bool cma = true;
  /// Makes the first lap of a ring between two ranks cost what later laps do.
  bool warm_rings = false;
  /// Needed only by a placement on several nodes.
  const Network* network = nullptr;
  /// Another job streams through memory on up to this many free cores of each node.
  std::size_t streaming_cores = 0;
};

}  // namespace shmsim::sim
