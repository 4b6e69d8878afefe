// Instantiates an algorithm that works directly on shared memory for both back ends. For example,
// `BothBackends::direct<MyBarrier>()` gives the implementation of `MyBarrier`.
#pragma once

#include "shmsim/algorithms/collectives/shared/direct.hpp"
#include "shmsim/native/transport.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim {

using BothBackends = Backends<sim::Transport, native::Transport>;

}  // namespace shmsim
