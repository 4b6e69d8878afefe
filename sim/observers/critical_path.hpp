// The chain of work and stores that a rank's exit from a call had to wait for.
#pragma once

#include <span>
#include <vector>

#include "shmsim/sim/observers/history.hpp"

namespace shmsim::sim {

/// One leg of the path. The path stays on `rank` until that rank issues a store. The store
/// queues for its line until `served`, and is in transit until the next leg begins. The last
/// leg ends with the exit from the call instead.
struct Leg {
  int rank;
  Instant from;
  Instant until;
  Instant served;
};

struct CriticalPath {
  /// The path begins when a rank enters the call, or at a store that a rank issued before entering.
  Instant begin() const { return legs.front().from; }
  Instant end() const { return legs.back().until; }
  Duration length() const { return end() - begin(); }

  std::vector<Leg> legs;
  Breakdown parts;  ///< The parts add up to `length()`, and include no idle time.
};

/// The longest path to the exit of rank `last`.
CriticalPath critical_path(std::span<const History> histories, int last);

}  // namespace shmsim::sim
