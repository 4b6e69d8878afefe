#include "shmsim/algorithms/p2p/make_endpoint.hpp"
#include "shmsim/sim/endpoint.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

std::unique_ptr<Endpoint> make_networked_endpoint(Transport& transport,
                                                  const Messaging& messaging) {
  return make_networked_endpoint_on(transport, messaging);
}

void add_networked_queue_factories(std::vector<QueueDesign>& designs) {
  auto design = designs.begin();
  for_each_built_in_queue([&]<template <class> class Q>(QueueType<Q>, auto /*describe*/) {
    add_local_queue_factory<Transport, Q>(*design++);
  });
}

}  // namespace shmsim::sim
