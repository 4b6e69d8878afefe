// Builds an endpoint: the protocols on top of the library's queue design.
//
// The protocols are compiled for each design and transport, so that the queue's accesses are
// inlined. A design finds that code again through its factories.
#pragma once

#include <memory>

#include "shmsim/algorithms/p2p/messenger.hpp"
#include "shmsim/algorithms/queues/designs.hpp"
#include "shmsim/algorithms/queues/networked.hpp"

namespace shmsim {

template <Transport T>
using EndpointFactory = std::unique_ptr<Endpoint>(T&, const Messaging&);

/// For a job on several nodes, all designs share one instance of the protocols.
template <Transport T>
using LocalQueueFactory = std::unique_ptr<AnyQueue<T>>(T&, const Messaging&);

template <Transport T, template <class> class Q>
void add_endpoint_factory(QueueDesign& design) {
  design.factories.add<EndpointFactory<T>>(
      [](T& transport, const Messaging& messaging) -> std::unique_ptr<Endpoint> {
        return std::make_unique<Messenger<T, Q<T>>>(transport, messaging);
      });
}

/// Does nothing for a transport that is confined to one node.
template <Transport T, template <class> class Q>
void add_local_queue_factory([[maybe_unused]] QueueDesign& design) {
  if constexpr (SpansNodes<T>) {
    design.factories.add<LocalQueueFactory<T>>(
        [](T& transport, const Messaging& messaging) -> std::unique_ptr<AnyQueue<T>> {
          return std::make_unique<ErasedQueue<T, Q>>(transport, messaging);
        });
  }
}

/// Adds the factories to a copy of `built_in_queues()`. This template is slow to compile, so each
/// back end instantiates it once.
template <Transport T>
void add_built_in_endpoint_factories(std::vector<QueueDesign>& designs) {
  auto design = designs.begin();
  for_each_built_in_queue([&]<template <class> class Q>(QueueType<Q>, auto /*describe*/) {
    add_endpoint_factory<T, Q>(*design++);
  });
}

/// Collective over the job.
template <Transport T>
std::unique_ptr<Endpoint> make_endpoint_on(T& transport, const Messaging& messaging) {
  check_geometry(messaging);
  return messaging.queue->factories.get<EndpointFactory<T>>()(transport, messaging);
}

/// The same for a job on several nodes.
template <Transport T>
  requires SpansNodes<T>
std::unique_ptr<Endpoint> make_networked_endpoint_on(T& transport, const Messaging& messaging) {
  check_geometry(messaging);
  return std::make_unique<Messenger<T, NetworkedQueue<T>>>(
      transport, messaging,
      messaging.queue->factories.get<LocalQueueFactory<T>>()(transport, messaging));
}

}  // namespace shmsim
