// What is too large to run, found before memory is spent on it. docs/usage.md has the figures.
#pragma once

#include <span>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

// Each throws InputError.

/// Of the nodes and the ranks.
void check_size(const Case& asked, Backend backend);
/// Of one node with that many ranks.
void check_queues(const Library& library, int ranks);
/// Of a case with real payload.
void check_memory(const Case& asked, Backend backend);

/// Of all placements that are kept at once.
void check_ranks_placed(std::size_t ranks);
void check_ranks_placed(std::span<const Case> cases);

}  // namespace shmsim
