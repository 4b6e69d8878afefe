// Fits a machine, and its libraries' overheads, to results that were taken on it.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/calibration.hpp"
#include "shmsim/tools/measurements/records.hpp"

namespace shmsim {

struct FitOptions {
  /// The most rows that are fitted, and the most held-back rows that are scored.
  int sample = 400;
  /// With none, the base keeps its values and only gets its errors anew.
  int rounds = 5;
  /// Names of unknowns, with `*` as in a shell. Those to fit are by default all but the measured.
  std::vector<std::string> fit;
  std::vector<std::string> pin;
  /// `KEY=A,B`: the rows with such a value are scored, but not fitted.
  std::vector<std::string> hold_back;
  /// Whether to look for the benchmarks that would determine more, which takes some seconds.
  bool advise = true;
};

/// The timed calls of a simulation in a fit, unless the options ask for another number.
inline constexpr int fitting_calls = 16;

/// `options` select and complete the records, as for `observations_of`. The rows' one machine is
/// the base, and what `--set` gives is pinned. Throws InputError before any work starts.
Calibration calibrate_from(const Records& records, const Scenario& options,
                           const FitOptions& fitting, const Registry& registry,
                           const OnProgress& on_progress = {});

}  // namespace shmsim
