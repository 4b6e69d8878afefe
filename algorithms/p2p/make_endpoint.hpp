// Builds an endpoint: the protocols on top of the library's queue design.
#pragma once

#include <memory>

#include "shmsim/algorithms/p2p/messenger.hpp"
#include "shmsim/algorithms/queues/designs.hpp"
#include "shmsim/algorithms/queues/networked.hpp"

namespace shmsim {

/// Returns `make(entry)` for the entry of `queue_list` that `messaging` names.
template <class Make>
std::unique_ptr<Endpoint> with_queue_design(const Messaging& messaging, Make make) {
  check_geometry(messaging);
  const std::string_view name = queue_design(messaging.queue).name;
  std::unique_ptr<Endpoint> endpoint;
  const auto try_entry = [&](auto entry) {
    if (entry.design.name == name) endpoint = make(entry);
  };
  std::apply([&](auto... entries) { (try_entry(entries), ...); }, queue_list);
  return endpoint;
}

/// Collective over the job. This template is slow to compile, so each back end instantiates it
/// once, in its `make_endpoint`.
template <Transport T>
std::unique_ptr<Endpoint> make_endpoint_on(T& transport, const Messaging& messaging) {
  return with_queue_design(messaging, [&]<template <class> class Q>(QueueEntry<Q>) {
    return std::make_unique<Messenger<T, Q<T>>>(transport, messaging);
  });
}

/// The same for a job on several nodes.
template <Transport T>
  requires SpansNodes<T>
std::unique_ptr<Endpoint> make_networked_endpoint_on(T& transport, const Messaging& messaging) {
  return with_queue_design(messaging, [&]<template <class> class Q>(QueueEntry<Q>) {
    return std::make_unique<Messenger<T, NetworkedQueue<T>>>(
        transport, messaging, std::make_unique<ErasedQueue<T, Q>>(transport, messaging));
  });
}

}  // namespace shmsim
