#include "shmsim/scenarios/backends.hpp"

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/shared_algorithms.hpp"
#include "shmsim/scenarios/plugin.hpp"

namespace shmsim {

Registry built_in_registry() {
  Registry registry;
  add_message_algorithms(registry);
  add_shared_algorithms<BothBackends>(registry);
  return registry;
}

}  // namespace shmsim
