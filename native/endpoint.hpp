#pragma once

#include <memory>

#include "shmsim/algorithms/endpoint.hpp"
#include "shmsim/algorithms/profiles/messaging.hpp"

namespace shmsim::native {

class Transport;

/// Creates a rank's point-to-point layer on the queue design that `messaging` names. Collective
/// over the job.
std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging);

}  // namespace shmsim::native
