#include "shmsim/sim/network/operation.hpp"

#include "shmsim/sim/poller.hpp"

namespace shmsim::sim {

void CompletionQueue::push(Operation& operation, Instant now) {
  operations_.push_back(operation);
  const Place count = node_->memory.find_word(bell_);
  count.set_value(count.value() + 1);

  Line* line = count.line();
  if (line == nullptr) return;  // Nobody has read it yet.
  line->sharers.clear();
  line->writer = Line::nobody;
  line->readable_at = line->writable_at = line->taken_at = now;
  if (node_->options.observer != nullptr) {
    node_->last_takers[line] = {operation.origin, operation.issued,
                                operation.issued + operation.in_cards};
  }
  Poller::notify(*line);
}

}  // namespace shmsim::sim
