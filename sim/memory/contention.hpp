// How a rank's copies and computation compete with other ranks for links and locks.
#pragma once

#include "shmsim/sim/memory/rank_clock.hpp"

namespace shmsim::sim {

using ResourceUses = std::vector<SharedResource::Use>;

/// Puts the loads of `cost` on their links, for work that lasts from `now` until `end`. Returns
/// when the work ends if it has the links to itself, which is later if one of them is too slow for
/// it. The caller must have its turn.
Instant join_links(Node& node, const RankClock& clock, const CopyCost& cost, Instant now,
                   Instant end, ResourceUses& uses);

/// Waits until the resources have served the uses, and clears these. The clock must be at the time
/// when the work ends without contention.
void wait_for_resources(RankClock& clock, ResourceUses& uses);

}  // namespace shmsim::sim
