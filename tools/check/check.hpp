// The command `check`, from a scenario to its report.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/report/report.hpp"

namespace shmsim {

inline constexpr int most_checked_ranks = 512;

struct CheckOptions {
  int schedules = 0;  ///< Schedules per case. 0 derives it from the number of cases.
  /// What to check if the scenario names no algorithm. If this is empty too, all are checked.
  Additions plugged_in;
  std::vector<std::string> plugins;  ///< The plugin files, for the command that replays a fault.
  bool allows_unreached = false;     ///< An algorithm that refuses every call is then no failure.
};

/// Lists of sizes, roots, types and reductions do not multiply the cases here. Each call draws its
/// own values instead, from those lists if the scenario gives them. Throws InputError before any
/// work starts.
Report check_scenario(const Scenario& scenario, const Registry& registry,
                      const CheckOptions& options, const OnProgress& on_progress = {});

}  // namespace shmsim
