// The chain of work and stores that a rank's exit from a call had to wait for.
#pragma once

#include <span>
#include <vector>

#include "shmsim/sim/observers/history.hpp"

namespace shmsim::sim {

/// The path stays on a rank until it issues a store. That queues for its line until `served`, and
/// travels until the next leg begins. The last leg ends with the exit instead.
struct Leg {
  int rank;
  Instant from;
  Instant until;
  Instant served;
};

struct CriticalPath {
  /// At an entry, or at a store that a rank issued before its entry.
  Instant begin() const { return legs.front().from; }
  Instant end() const { return legs.back().until; }
  Duration length() const { return end() - begin(); }

  std::vector<Leg> legs;
  Breakdown parts;  ///< They add up to the length, and none is idle.
};

/// The longest path to the exit of rank `last`.
CriticalPath critical_path(std::span<const History> histories, int last);

}  // namespace shmsim::sim
