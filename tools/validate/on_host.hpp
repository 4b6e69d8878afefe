// Runs cases on this host, and compares them with their simulation.
#pragma once

#include "shmsim/tools/calibrate/calibration.hpp"
#include "shmsim/tools/measurements/score.hpp"

namespace shmsim {

struct HostValidation {
  std::vector<Comparison> comparisons;  ///< Each with the median of its runs.
  Calibration calibration;              ///< Its machine has the errors that were seen.
};

/// Each of `runs` passes takes all cases in another order. Unless the scenario names a machine
/// file, a pass of probes goes before each, so that calibration and runs meet the same spells of
/// the host. A scenario that names no operation stands for a standard set.
///
/// Throws InputError before any work starts, also for more ranks than cores.
HostValidation validate_on_host(Scenario scenario, int runs, const Registry& registry,
                                const OnProgress& on_progress = {});

}  // namespace shmsim
