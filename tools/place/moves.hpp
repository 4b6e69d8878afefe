// Small changes to a placement, for a search to try.
#pragma once

#include <random>
#include <string>

#include "shmsim/models/machine/binding.hpp"

namespace shmsim {

/// As a user would type it: `cores:0-7+12`, or `cores:0-3+8-11:pe=4`.
std::string text_of(const Topology& topology, const Bindings& bindings);

/// The same for bindings that differ only in which of several like parts they use.
std::vector<int> pattern_of(const Topology& topology, const Bindings& bindings);

/// One rank, or a run of them, swaps with others or moves to free cores. A move that would scatter
/// a rank's cores changes nothing.
Bindings moved(const Bindings& bindings, const Topology& topology, std::mt19937_64& random);

/// Ranks with equally many cores trade their bindings, so as to lie in the order of `wanted`.
Bindings rearranged(const Bindings& bindings, const Placement& wanted);

}  // namespace shmsim
