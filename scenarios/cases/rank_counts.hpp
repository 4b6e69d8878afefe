// The numbers of ranks that depend on the machine: `all`, and those that a machine cannot hold.
// Each function throws InputError.
#pragma once

#include <vector>

#include "shmsim/scenarios/cases/notes.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// The number that `--ranks all` stands for in this case.
int full_rank_count(const Case& asked, const Topology& topology);

/// Replaces `all` by its number. A case goes if the scenario also lists that number.
void count_all_ranks(std::vector<Case>& cases, const Scenario& scenario, Resolver& resolver);

/// Drops the cases whose ranks fit on another machine of the sweep but not on their own, and notes
/// how many. Ranks that fit on none stay, to be refused.
void skip_ranks_without_room(std::vector<Case>& cases, Resolver& resolver, Notes& notes);

/// Where an error in placing the ranks of a case comes from, as in `--placement on xeon-6126`.
std::string placement_origin(const Case& asked);

}  // namespace shmsim
