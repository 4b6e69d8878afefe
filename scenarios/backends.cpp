#include "shmsim/scenarios/backends.hpp"

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/shared_algorithms.hpp"
#include "shmsim/scenarios/plugin.hpp"
#include "shmsim/sim/endpoint.hpp"

namespace shmsim {

Registry built_in_registry() {
  Registry registry;
  add_message_algorithms(registry);
  add_shared_algorithms<BothBackends>(registry);
  add_built_in_queues(registry, {sim::add_queue_factories, native::add_queue_factories});
  return registry;
}

}  // namespace shmsim
