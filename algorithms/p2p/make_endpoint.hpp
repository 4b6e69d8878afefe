// Builds an endpoint: the protocols on top of the library's queue design.
#pragma once

#include <memory>

#include "shmsim/algorithms/p2p/messenger.hpp"
#include "shmsim/algorithms/queues/byte_ring.hpp"
#include "shmsim/algorithms/queues/catalogue.hpp"
#include "shmsim/algorithms/queues/fastbox.hpp"
#include "shmsim/algorithms/queues/fastforward.hpp"
#include "shmsim/algorithms/queues/lamport.hpp"
#include "shmsim/algorithms/queues/nemesis.hpp"
#include "shmsim/algorithms/queues/networked.hpp"
#include "shmsim/algorithms/queues/pair_ring.hpp"
#include "shmsim/algorithms/queues/slot_ring.hpp"

namespace shmsim {

/// Calls `visit.template operator()<Q>()` with the class template of a design.
template <class Visit>
decltype(auto) visit_queue(QueueKind kind, Visit visit) {
  switch (kind) {
    case QueueKind::lamport: return visit.template operator()<LamportQueue>();
    case QueueKind::fastforward: return visit.template operator()<FastForwardQueue>();
    case QueueKind::fastbox: return visit.template operator()<FastboxQueue>();
    case QueueKind::nemesis: return visit.template operator()<NemesisQueue>();
    case QueueKind::byte_ring: return visit.template operator()<ByteRingQueue>();
    case QueueKind::slot_ring: return visit.template operator()<SlotRingQueue>();
    case QueueKind::pair_ring: break;
  }
  return visit.template operator()<PairRingQueue>();
}

/// Collective over the job. This template is slow to compile, so each back end instantiates it
/// once, in its `make_endpoint`.
template <Transport T>
std::unique_ptr<Endpoint> make_endpoint_on(T& transport, const Messaging& messaging) {
  check_geometry(messaging);
  return visit_queue(queue_design(messaging.queue).kind,
                     [&]<template <class> class Q>() -> std::unique_ptr<Endpoint> {
                       return std::make_unique<Messenger<T, Q<T>>>(transport, messaging);
                     });
}

/// The same for a job on several nodes.
template <Transport T>
  requires SpansNodes<T>
std::unique_ptr<Endpoint> make_networked_endpoint_on(T& transport, const Messaging& messaging) {
  check_geometry(messaging);
  return visit_queue(queue_design(messaging.queue).kind,
                     [&]<template <class> class Q>() -> std::unique_ptr<Endpoint> {
                       return std::make_unique<Messenger<T, NetworkedQueue<T>>>(
                           transport, messaging,
                           std::make_unique<ErasedQueue<T, Q>>(transport, messaging));
                     });
}

}  // namespace shmsim
