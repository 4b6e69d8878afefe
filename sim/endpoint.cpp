#include "shmsim/sim/endpoint.hpp"

#include "shmsim/algorithms/p2p/make_endpoint.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging) {
  transport.force_home(forced_home(messaging.shared_pages));
  std::unique_ptr<Endpoint> endpoint = transport.local_ranks().size() == transport.size()
                                           ? make_endpoint_on(transport, messaging)
                                           : make_networked_endpoint(transport, messaging);
  endpoint->compute_once = &transport.compute_once();
  return endpoint;
}

void add_queue_factories(std::vector<QueueDesign>& designs) {
  add_built_in_endpoint_factories<Transport>(designs);
  add_networked_queue_factories(designs);
}

}  // namespace shmsim::sim
