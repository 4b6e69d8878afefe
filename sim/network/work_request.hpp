// A rank's request to its network card, and the queue in which its completion arrives.
#pragma once

#include <memory>

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/slist.hpp>

#include "shmsim/algorithms/transport/card.hpp"
#include "shmsim/sim/memory/node.hpp"

namespace shmsim::sim {

struct WorkRequest : boost::intrusive::slist_base_hook<
                         boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  Completion::Kind kind{};
  int origin = 0;  ///< The rank that posted it.
  int target = 0;
  CardHeader header{};
  std::size_t bytes = 0;
  /// A packet's payload. Empty if that is timing-only.
  boost::container::small_vector<std::byte, 24> data;
  /// The two buffers of a remote access.
  MemoryRef local{};
  MemoryRef remote{};
  /// If present, the target's card performs this access instead of delivering a packet.
  std::unique_ptr<RemoteAccess> access;

  Instant issued;
  Duration in_cards{};  ///< The time spent waiting for cards and passing through them.
};

/// Invalidates a line that a card has written, and wakes any ranks that spin on it.
void invalidate_line(Node& node, Line* line, const WorkRequest& cause, Instant now);
/// Increments a word in shared memory on behalf of a card.
void increment(Node& node, const Word* counter, const WorkRequest& cause, Instant now);

/// One rank's completions, in order, and the word that counts them.
class CompletionQueue {
 public:
  CompletionQueue(Node& node, const Word* bell) : node_(&node), bell_(bell) {}

  const Word* completion_counter() const { return bell_; }

  void push(WorkRequest& request, Instant now) {
    requests_.push_back(request);
    increment(*node_, bell_, request, now);
  }

  WorkRequest& pop() {
    WorkRequest& oldest = requests_.front();
    requests_.pop_front();
    return oldest;
  }

 private:
  Node* node_;
  const Word* bell_;
  boost::intrusive::slist<WorkRequest, boost::intrusive::cache_last<true>> requests_;
};

}  // namespace shmsim::sim
