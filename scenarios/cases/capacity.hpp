// Rejects cases that are too large, before memory is allocated. docs/usage.md lists the limits.
#pragma once

#include <span>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

// Each throws InputError.

/// Checks the numbers of nodes and ranks.
void check_size(const Case& asked, Backend backend);
/// Checks the memory of the queues on one node with that many ranks.
void check_queues(const Library& library, int ranks);
/// Checks that the buffers of a case with real payload fit in memory.
void check_memory(const Case& asked, Backend backend);

/// Checks the total number of ranks in all placements that are held in memory at once.
void check_ranks_placed(std::size_t ranks);
void check_ranks_placed(std::span<const Case> cases);

}  // namespace shmsim
