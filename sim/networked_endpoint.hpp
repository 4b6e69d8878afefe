#pragma once

#include "shmsim/sim/endpoint.hpp"

namespace shmsim::sim {

/// For a job on several nodes. Compiled apart, so that it changes no inlining on one node.
std::unique_ptr<Endpoint> make_networked_endpoint(Transport& transport, const Messaging& messaging);

}  // namespace shmsim::sim
