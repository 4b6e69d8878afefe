// For an algorithm that works directly on shared memory: `BothBackends::direct<MyBarrier>()` is its
// implementation.
#pragma once

#include "shmsim/algorithms/collectives/shared/direct.hpp"
#include "shmsim/native/transport.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim {

using BothBackends = Backends<sim::Transport, native::Transport>;

}  // namespace shmsim
