// All algorithms that work on shared memory, for the back ends of `On`.
#pragma once

#include "shmsim/algorithms/collectives/shared/acoll/acoll.hpp"
#include "shmsim/algorithms/collectives/shared/cma_direct.hpp"
#include "shmsim/algorithms/collectives/shared/cma_partitioned.hpp"
#include "shmsim/algorithms/collectives/shared/cma_tree.hpp"
#include "shmsim/algorithms/collectives/shared/flag_barriers.hpp"
#include "shmsim/algorithms/collectives/shared/hierarchy.hpp"
#include "shmsim/algorithms/collectives/shared/mvapich_shared.hpp"
#include "shmsim/algorithms/collectives/shared/partitioned.hpp"
#include "shmsim/algorithms/collectives/shared/release_gather.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/xhc.hpp"

namespace shmsim {

template <class On>
void add_shared_algorithms(Registry& registry) {
  using namespace collectives;
  add_release_gather<On>(registry);
  add_mvapich_shared<On>(registry);
  add_xhc<On>(registry);
  add_acoll<On>(registry);
  add_flag_barriers<On>(registry);
  add_shared_buffer<On>(registry);
  add_shared_tree<On>(registry);
  add_partitioned<On>(registry);
  add_cma_direct<On>(registry);
  add_cma_tree<On>(registry);
  add_cma_partitioned<On>(registry);
  add_hierarchical(registry);
}

}  // namespace shmsim
