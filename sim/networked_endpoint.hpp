#pragma once

#include "shmsim/sim/endpoint.hpp"

namespace shmsim::sim {

/// Creates the endpoint for a job on several nodes. It has its own translation unit, so that it
/// does not affect inlining in the code for one node.
std::unique_ptr<Endpoint> make_networked_endpoint(Transport& transport, const Messaging& messaging);

}  // namespace shmsim::sim
