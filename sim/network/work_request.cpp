#include "shmsim/sim/network/work_request.hpp"

#include "shmsim/sim/poller.hpp"

namespace shmsim::sim {

void CompletionQueue::push(WorkRequest& request, Instant now) {
  requests_.push_back(request);
  const Place count = node_->memory.find_word(bell_);
  count.set_value(count.value() + 1);

  Line* line = count.line();
  if (line == nullptr) return;  // Nobody has read it yet.
  line->sharers.clear();
  line->writer = Line::nobody;
  line->readable_at = line->writable_at = line->taken_at = now;
  if (node_->options.observer != nullptr) {
    node_->last_takers[line] = {request.origin, request.issued, request.issued + request.in_cards};
  }
  Poller::notify(*line);
}

}  // namespace shmsim::sim
