// The header for a `--plugin` file that adds a queue design. docs/extending.md is the tutorial.
#pragma once

#include "shmsim/algorithms/p2p/make_endpoint.hpp"
#include "shmsim/scenarios/plugin.hpp"

namespace shmsim {

template <template <class> class Q, Transport... Transports>
void add_factories(QueueDesign& design, Backends<Transports...> /*back_ends*/) {
  (add_endpoint_factory<Transports, Q>(design), ...);
  (add_local_queue_factory<Transports, Q>(design), ...);
}

/// Adds a design for both back ends. `Q<T>` is a `Queue` that derives from `QueueBase<T>`, and is
/// constructed from a transport `T&` and the `Messaging`.
template <template <class> class Q>
void add_queue(Registry& registry, QueueDesign design) {
  add_factories<Q>(design, BothBackends());
  registry.add_queue(std::move(design));
}

}  // namespace shmsim
