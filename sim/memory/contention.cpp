#include "shmsim/sim/memory/contention.hpp"

#include <fmt/core.h>

namespace shmsim::sim {

Instant join_links(Node& node, const RankClock& clock, const CopyCost& cost, Instant now,
                   Instant end, ResourceUses& uses) {
  const Location& here = node.placement[clock.rank()];
  const auto busy = [&](const CopyCost::Load& load) {
    return picoseconds(load.bytes * node.interconnect.link(load.link).ps_per_byte);
  };
  for (const CopyCost::Load& load : cost.loads) end = std::max(end, now + busy(load));
  const Duration alone = end - now;
  for (const CopyCost::Load& load : cost.loads) {
    Interconnect::Link& link = node.interconnect.link(load.link);
    const double share = in_nanoseconds(busy(load)) / in_nanoseconds(alone);
    uses.push_back({&link.sharing, link.sharing.join(now, alone, share, here.thread), now});
    if (Observer* observer = clock.observer()) {
      const bool is_only_node = node.ranks.size() == std::ssize(node.placement);
      observer->loaded(
          clock.rank(),
          is_only_node ? link.name : fmt::format("{} of node {}", link.name, here.node),
          busy(load));
    }
  }
  return end;
}

// Work that joins later can delay the end, so the rank checks again each time it wakes. The added
// delay shrinks quickly with each round.
void wait_for_resources(RankClock& clock, ResourceUses& uses) {
  if (uses.empty()) return;
  const Instant uncontended_end = clock.now();
  while (true) {
    const Instant now = clock.sleep_until(clock.now());
    Instant end = now;
    for (const auto& [resource, finish_tag, since] : uses) {
      if (resource->was_overloaded(since))
        end = std::max(end, resource->earliest_end(now, finish_tag));
    }
    clock.spend_until(Activity::queueing, end);
    if ((end - now) * 16 <= end - uncontended_end) break;
  }
  uses.clear();
}

}  // namespace shmsim::sim
