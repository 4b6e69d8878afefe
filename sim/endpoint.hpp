#pragma once

#include <memory>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim::sim {

class Transport;

/// Creates a rank's point-to-point layer on the queue design that `messaging` names. Collective
/// over the job.
std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging);

/// Creates the endpoint for a job on several nodes. It has its own translation unit, so that it
/// does not affect inlining in the code for one node.
std::unique_ptr<Endpoint> make_networked_endpoint(Transport& transport, const Messaging& messaging);

}  // namespace shmsim::sim
