#include "shmsim/sim/network/work_request.hpp"

#include "shmsim/sim/memory/poller.hpp"

namespace shmsim::sim {

void invalidate_line(Node& node, Line* line, const WorkRequest& cause, Instant now) {
  if (line == nullptr) return;  // Nobody has read it yet.
  line->sharers.clear();
  line->writer = Line::nobody;
  line->readable_at = line->writable_at = line->taken_at = now;
  if (node.options.observer != nullptr) {
    node.last_store_misses[line] = {cause.origin, cause.issued, cause.issued + cause.in_cards};
  }
  Poller::notify(*line);
}

void increment(Node& node, const Word* counter, const WorkRequest& cause, Instant now) {
  const MemoryRef count = node.memory.find(counter, sizeof(Word));
  count.word().set(count.word().get() + 1);
  invalidate_line(node, count.line(), cause, now);
}

}  // namespace shmsim::sim
