#pragma once

#include <memory>
#include <vector>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim::sim {

class Transport;

/// Creates a rank's point-to-point layer on the queue design that `messaging` names. Collective
/// over the job.
std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging);

/// For `add_built_in_queues`.
void add_queue_factories(std::vector<QueueDesign>& designs);

// The same two for a job on several nodes. They have their own translation unit, so that they do
// not affect inlining in the code for one node.

void add_networked_queue_factories(std::vector<QueueDesign>& designs);
std::unique_ptr<Endpoint> make_networked_endpoint(Transport& transport, const Messaging& messaging);

}  // namespace shmsim::sim
