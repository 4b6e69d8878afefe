#include "shmsim/sim/endpoint.hpp"

#include "shmsim/algorithms/protocols/make_endpoint.hpp"
#include "shmsim/sim/networked_endpoint.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging) {
  std::unique_ptr<Endpoint> endpoint = transport.neighbours().size() == transport.size()
                                           ? make_endpoint_on(transport, messaging)
                                           : make_networked_endpoint(transport, messaging);
  endpoint->commons = &transport.commons();
  return endpoint;
}

}  // namespace shmsim::sim
