// The command `tune`, from a scenario or a recording to its report.
#pragma once

#include <string>

#include "shmsim/tools/mpi/real_mpi.hpp"
#include "shmsim/tools/replay/cases.hpp"
#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/tune/rule_format.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

class RecordedJob;

struct TuneOptions {
  Objective objective = Objective::mean;
  Effort effort = Effort::quick;
  Assumptions assumed;
  std::string file;                  ///< Where the rules will be written. May be empty.
  std::vector<std::string> plugins;  ///< The plugin files, which the rules need in order to run.
  std::vector<const QueueDesign*> queues;  ///< The plugins' designs, which are tried too.
  /// The application, if the cases are all its calls. Its replays then choose among the tunings.
  RecordedJob* job = nullptr;
  /// If not null, only rules that win in this library on this host are kept.
  const RealMpi* mpi = nullptr;
  /// Which of the scenario's cases to tune.
  std::function<bool(const Case&)> wanted = [](const Case&) { return true; };
};

/// By default it tunes all collectives, on every rank count from 2 to 16 for which the machines
/// have cores. Throws InputError before any work starts.
Report tune_scenario(Scenario scenario, const Registry& registry, const TuneOptions& options,
                     const OnProgress& on_progress = {});

/// Tunes the collectives, rank counts and sizes that the application uses, and reports its total
/// time before and after.
Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress = {});

}  // namespace shmsim
