#include "attachment.hpp"

#include <hwloc.h>
#include <sched.h>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/shared_algorithms.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/models/machine/processor.hpp"
#include "shmsim/models/machine/relatives.hpp"
#include "shmsim/native/transport.hpp"

namespace shmsim::pmpi {

Registry& new_registry() {
  // Never destroyed: a program may call MPI as it exits.
  auto* registry = new Registry;
  add_message_algorithms(*registry);
  add_shared_algorithms<Backends<native::Transport>>(*registry);
  add_built_in_queues(*registry, {native::add_queue_factories});
  return *registry;
}

Whereabouts current_whereabouts() {
  hwloc_topology_t tree = nullptr;
  if (hwloc_topology_init(&tree) != 0) fail("start hwloc");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> owner(tree,
                                                                         hwloc_topology_destroy);
  // hwloc's x86 component would migrate this thread to each hardware thread in turn.
  hwloc_topology_set_components(tree, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(tree) != 0) fail("discover this host's cores");

  const hwloc_obj* thread = hwloc_get_pu_obj_by_os_index(tree, sched_getcpu());
  const auto part = [&](hwloc_obj_type_t type) {
    if (thread == nullptr) return 0;
    const hwloc_obj* container =
        hwloc_get_next_obj_covering_cpuset_by_type(tree, thread->cpuset, type, nullptr);
    return container != nullptr ? static_cast<int>(container->logical_index) : 0;
  };
  return {{part(HWLOC_OBJ_PU), part(HWLOC_OBJ_CORE), part(HWLOC_OBJ_L3CACHE),
           part(HWLOC_OBJ_NUMANODE), part(HWLOC_OBJ_PACKAGE)},
          nearest_relative(processor_of(tree))};
}

Attachment::Attachment(const native::Job& job, const AbstractLibrary& library,
                       const Messaging& messaging)
    : transport_(std::make_unique<native::Transport>(job)),
      endpoint_(native::make_endpoint(*transport_, messaging)),
      comm_(*endpoint_, library) {}

Attachment::~Attachment() = default;

}  // namespace shmsim::pmpi
