#include "shmsim/algorithms/p2p/make_endpoint.hpp"
#include "shmsim/sim/endpoint.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

std::unique_ptr<Endpoint> make_networked_endpoint(Transport& transport,
                                                  const Messaging& messaging) {
  return make_networked_endpoint_on(transport, messaging);
}

}  // namespace shmsim::sim
