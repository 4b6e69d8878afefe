#pragma once

#include <memory>

#include "shmsim/algorithms/endpoint.hpp"
#include "shmsim/algorithms/profiles/messaging.hpp"

namespace shmsim::sim {

class Transport;

/// Collective over the job: a rank's message layer, on the queue that `messaging` names.
std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging);

}  // namespace shmsim::sim
