// The command `check`, from a scenario to its report.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/report/report.hpp"

namespace shmsim {

struct CheckOptions {
  int schedules = 0;  ///< For each case; 0 for a number that suits the cases.
  /// These are checked if the scenario names no algorithm, and all if there are none.
  std::vector<const Algorithm*> plugged_in;
  std::vector<std::string> plugins;  ///< Their files, for the command that replays a fault.
};

/// Sizes, roots, types and reductions make no cases here: each call draws its own, from those that
/// the scenario gives if it gives any. Throws InputError before any work starts.
Report check_scenario(const Scenario& scenario, const Registry& registry,
                      const CheckOptions& options, const OnProgress& on_progress = {});

}  // namespace shmsim
