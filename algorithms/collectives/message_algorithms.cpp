#include "shmsim/algorithms/collectives/message_algorithms.hpp"

#include "shmsim/algorithms/collectives/common.hpp"

namespace shmsim {

void add_message_algorithms(Registry& registry) {
  using namespace collectives;
  for (const auto add :
       {add_barriers, add_bcasts, add_reduces, add_allreduces, add_gathers, add_scatters,
        add_allgathers, add_alltoalls, add_reduce_scatters, add_scans}) {
    add(registry);
  }
}

}  // namespace shmsim
