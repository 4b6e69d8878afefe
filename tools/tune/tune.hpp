// The command `tune`, from a scenario or a recording to its report.
#pragma once

#include <string>

#include "shmsim/tools/replay/cases.hpp"
#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/tune/rule_format.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

struct TuneOptions {
  Objective objective = Objective::mean;
  Effort effort = Effort::quick;
  Assumptions assumed;
  std::string file;                  ///< Where the rules will be written. May be empty.
  std::vector<std::string> plugins;  ///< The plugin files, which the rules need in order to run.
  bool has_all_calls = false;        ///< The program makes no calls besides these cases.
  /// Which of the scenario's cases to tune.
  std::function<bool(const Case&)> wanted = [](const Case&) { return true; };
};

/// By default it tunes all collectives, on every rank count from 2 to 16 for which the machines
/// have cores. Throws InputError before any work starts.
Report tune_scenario(Scenario scenario, const Registry& registry, const TuneOptions& options,
                     const OnProgress& on_progress = {});

/// Tunes the collectives, rank counts and sizes that the application uses.
Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress = {});

}  // namespace shmsim
