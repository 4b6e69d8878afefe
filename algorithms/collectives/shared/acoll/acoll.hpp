// All of acoll's algorithms, for the back ends of `On`.
#pragma once

#include "shmsim/algorithms/collectives/shared/acoll/mapped.hpp"
#include "shmsim/algorithms/collectives/shared/acoll/segments.hpp"

namespace shmsim::collectives {

inline auto unless_mapped_reduction_fits(std::string_view fallback) {
  return [=](const Shape& shape, const Arguments&) {
    return first_of(
        first_of(unless(shape.xpmem, "needs XPMEM", fallback), unless_commutative(shape, fallback)),
        unless_root_is_first(shape, fallback));
  };
}

template <class On>
void add_acoll(Registry& registry) {
  add_acoll_trees(registry);
  add_acoll_subgroups(registry);
  registry.add({Collective::barrier,
                "acoll_shm",
                "acoll's: flags within each NUMA node, then among their leaders",
                On::template direct<AcollShmBarrier>(),
                {acoll_by}});
  registry.add({Collective::bcast,
                "acoll_shm",
                "acoll's: through a shared buffer on each NUMA node",
                On::template direct<AcollShmBcast>(),
                {},
                falls_back_to("acoll:by=l3", unless_root_is_first)});
  registry.add({Collective::allreduce,
                "acoll_shm",
                "acoll's: each NUMA node's leader combines shared slots",
                On::template direct<AcollShmAllreduce>(),
                {},
                falls_back_to("recursive_doubling", unless_commutative)});
  for (const Collective collective : {Collective::reduce, Collective::allreduce}) {
    const bool to_all = collective == Collective::allreduce;
    registry.add({collective,
                  "acoll_xpmem",
                  "acoll's: each rank combines a slice of the others' mapped buffers",
                  On::template direct<AcollMappedReduction>(),
                  {acoll_by},
                  unless_mapped_reduction_fits(to_all ? "rabenseifner" : "binomial")});
  }
}

}  // namespace shmsim::collectives
