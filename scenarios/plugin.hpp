// The header for a `--plugin` file that adds algorithms. docs/extending.md is the tutorial.
#pragma once

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/pieces.hpp"
#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"
#include "shmsim/native/transport.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim {

/// Instantiates an algorithm that works directly on shared memory for both back ends. For example,
/// `BothBackends::direct<MyBarrier>()` gives the implementation of `MyBarrier`.
#ifdef SHMSIM_FOR_MPI_JOB
using BothBackends = Backends<native::Transport>;  // A real MPI job has no simulator.
#else
using BothBackends = Backends<sim::Transport, native::Transport>;
#endif

}  // namespace shmsim

/// The plugin defines this, outside any namespace, and adds its algorithms and queues in it.
extern "C" void shmsim_plugin(shmsim::Registry& registry);
