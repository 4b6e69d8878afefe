#include "shmsim/algorithms/p2p/make_endpoint.hpp"
#include "shmsim/native/transport.hpp"

namespace shmsim::native {

std::unique_ptr<Endpoint> make_endpoint(Transport& transport, const Messaging& messaging) {
  return make_endpoint_on(transport, messaging);
}

}  // namespace shmsim::native
