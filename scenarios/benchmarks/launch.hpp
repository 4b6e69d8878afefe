// Launches an MPI job on either back end. Its code is written against a communicator.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/native/launcher.hpp"
#include "shmsim/sim/kernel/options.hpp"

namespace shmsim {

/// The code of one rank, which receives the world communicator. A native rank is a separate
/// process, so the returned string is its only way to report to the caller.
using RankBody = std::function<std::string(Comm&)>;

/// Returns what each rank returned.
std::vector<std::string> run_simulated(const Library& library, const Topology& topology,
                                       const MachineParameters& parameters,
                                       const Placement& placement, const RankBody& body,
                                       const sim::Options& options = {});

std::vector<native::Affinity> affinities_of(const Topology& host, const Placement& placement);

/// Throws InputError if the library needs what only the simulator has.
void check_runs_natively(const Library& library);

using Launch = native::LaunchResult (*)(std::span<const native::Affinity>, const native::Body&);

native::LaunchResult run_native(const Library& library,
                                std::span<const native::Affinity> affinities, const RankBody& body,
                                Launch launch = native::launch);

}  // namespace shmsim
