// Small changes to a placement, for a search to try.
#pragma once

#include <random>
#include <string>

#include "shmsim/models/machine/binding.hpp"

namespace shmsim {

/// The bindings as a user would type them, such as `cores:0-7+12` or `cores:0-3+8-11:pe=4`.
std::string text_of(const Topology& topology, const Bindings& bindings);

/// A key that is equal for symmetric bindings: those that differ only in which cores, L3s, NUMA
/// nodes or sockets play each role.
std::vector<int> pattern_of(const Topology& topology, const Bindings& bindings);

/// Makes a random move: one rank or a run of ranks swaps with others, or moves to free cores. If
/// the move would scatter a rank's cores, the bindings are returned unchanged.
Bindings moved(const Bindings& bindings, const Topology& topology, std::mt19937_64& random);

/// Permutes the bindings among ranks with equally many cores, so that the ranks lie in the same
/// order as in `wanted`.
Bindings rearranged(const Bindings& bindings, const Placement& wanted);

}  // namespace shmsim
