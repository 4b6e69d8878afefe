// The parameters of XHC's four algorithms, and the calls that each leaves to the library's tables.
#pragma once

#include "shmsim/algorithms/collectives/shared/xhc/broadcast.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/reduction.hpp"

namespace shmsim::collectives::xhc {

inline constexpr Parameter hierarchy =
    xhc_hierarchy_parameter("hierarchy", "The parts that form groups", "numa+socket");
inline constexpr Parameter barrier_root{"root", "The rank that leads all its groups", "0"};

XhcBroadcastOptions broadcast_options(Collective collective, const Arguments& arguments);
XhcReductionOptions reduction_options(const Arguments& arguments);

/// The registry's entry for one of the four.
Algorithm describe(Collective collective, PlanFactory implementation);

}  // namespace shmsim::collectives::xhc
