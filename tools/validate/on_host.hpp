// Runs cases on this host, and compares them with their simulation.
#pragma once

#include "shmsim/tools/calibrate/fit.hpp"
#include "shmsim/tools/measurements/score.hpp"

namespace shmsim {

struct HostValidation {
  std::vector<Comparison> comparisons;  ///< The measured time of each is the median of its runs.
  Calibration calibration;              ///< Its machine records the errors that were seen.
};

/// Makes `runs` passes over all cases, each in a different order. Unless the scenario names a
/// machine file, a pass of probes precedes each, so that the calibration and the runs see the same
/// variations of the host. If the scenario names no operation, a standard set is used.
///
/// Throws InputError before any work starts, also for more ranks than cores.
HostValidation validate_on_host(Scenario scenario, int runs, const Registry& registry,
                                const OnProgress& on_progress = {});

}  // namespace shmsim
