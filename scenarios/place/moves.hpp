// Small changes to a placement, for a search to try.
#pragma once

#include <random>
#include <string>

#include "shmsim/models/topology.hpp"

namespace shmsim {

/// As a user would type it: `cores:0-7+12`.
std::string text_of(const Placement& placement);

/// The same for placements that differ only in which of several like parts they use.
std::vector<int> pattern_of(const Placement& placement);

/// One rank, or a run of them, swaps with others or moves to free cores.
Placement moved(Placement placement, const Topology& topology, std::mt19937_64& random);

}  // namespace shmsim
