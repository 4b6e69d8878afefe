#include "shmsim/scenarios/backends.hpp"

#include "shmsim/algorithms/collectives/message_algorithms.hpp"

namespace shmsim {

Registry built_in_registry() {
  Registry registry;
  add_message_algorithms(registry);
  return registry;
}

}  // namespace shmsim
