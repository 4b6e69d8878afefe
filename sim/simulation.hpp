// Runs one job on a model of its nodes.
#pragma once

#include <functional>

#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

/// Calls `body` once for each rank of `placement`, each on its own fiber in this process. The same
/// arguments always give the same times. Rethrows a rank's exception, and reports a deadlock as a
/// RunError that says what each rank waits for.
void run(const Topology& topology, const MachineParameters& parameters, const Placement& placement,
         const std::function<void(Transport&)>& body, const Options& options = {});

}  // namespace shmsim::sim
