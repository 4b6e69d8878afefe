// Places ranks by graph partitioning, so that those that exchange the most data are closest.
#pragma once

#include "shmsim/tools/place/traffic.hpp"

namespace shmsim {

/// Reassigns the locations in `locations` to the ranks. The communication graph is partitioned
/// among the sockets, then among their NUMA nodes, and so on down to the cores. Pairs of ranks then
/// swap while that lowers the traffic weighted by distance.
Placement partitioned(const TrafficMatrix& traffic, const Placement& locations);

}  // namespace shmsim
