// The command `tune`, from a scenario to its report.
#pragma once

#include <string>

#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/tune/assumption.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

struct TuneOptions {
  Objective objective = Objective::mean;
  Effort effort = Effort::quick;
  Assumptions assumed;
  std::string file;                  ///< Where the report's product will be written, if anywhere.
  std::vector<std::string> plugins;  ///< Their files, without which the product is of no use.
  bool has_all_calls = false;        ///< The cases are all that a program calls.
  /// Which of the scenario's cases to tune.
  std::function<bool(const Case&)> wanted = [](const Case&) { return true; };
};

/// Without an operation it tunes all collectives, and without ranks every count from 2 to 16 that
/// the machines have cores for. Throws InputError before any work starts.
Report tune_scenario(Scenario scenario, const Registry& registry, const TuneOptions& options,
                     const OnProgress& on_progress = {});

}  // namespace shmsim
