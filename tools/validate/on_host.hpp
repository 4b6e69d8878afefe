// Runs cases on this host, and compares them with their simulation.
#pragma once

#include "shmsim/tools/calibrate/fit.hpp"
#include "shmsim/tools/measurements/score.hpp"
#include "shmsim/tools/mpi/real_mpi.hpp"

namespace shmsim {

struct HostValidation {
  std::vector<Comparison> comparisons;  ///< The measured time of each is the median of its runs.
  Calibration calibration;              ///< Its machine records the errors that were seen.
};

/// The machine that the scenario names, or nothing if that is `host`. Throws InputError unless it
/// has the host's topology.
std::optional<Machine> given_machine(const Scenario& scenario, const Topology& host);

/// Makes `runs` passes over all cases, each in a different order. Unless the scenario names a
/// machine file, a pass of probes precedes each, so that the calibration and the runs see the same
/// variations of the host. If the scenario names no operation, a standard set is used. With `mpi`,
/// the runs are that library's.
///
/// Throws InputError before any work starts, also for more ranks than cores.
HostValidation validate_on_host(Scenario scenario, int runs, const Registry& registry,
                                const OnProgress& on_progress = {}, const RealMpi* mpi = nullptr);

}  // namespace shmsim
