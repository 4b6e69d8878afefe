// Runs one job on a model of its nodes.
#pragma once

#include <functional>

#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {

/// Calls `body` once for each rank of `placement`, each on a fiber of its own in this process. The
/// same arguments give the same times. Passes on a rank's exception, and reports a deadlock as a
/// RunError that says who waits for what.
void run(const Topology& topology, const Parameters& parameters, const Placement& placement,
         const std::function<void(Transport&)>& body, const Options& options = {});

}  // namespace shmsim::sim
