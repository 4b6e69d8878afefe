// Seats ranks so that those that talk most are nearest.
#pragma once

#include "shmsim/tools/place/traffic.hpp"

namespace shmsim {

/// Deals the seats out anew. The communication graph is cut into the sockets, each piece into its
/// NUMA nodes, and so on down to the cores; then pairs swap while that shortens the bytes' way.
Placement partitioned(const TrafficMatrix& traffic, const Placement& seats);

}  // namespace shmsim
