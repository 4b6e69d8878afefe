// Fits a machine, and its libraries' overheads, to results that were taken on it.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/fit.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {

struct FitOptions {
  /// The most rows that are fitted, and the most held-back rows that are scored.
  int sample = 400;
  /// With 0 rounds, the base machine keeps its values and only its errors are recomputed.
  int rounds = 5;
  /// Shell patterns for the names of unknowns to fit and to pin. By default, all are fitted except
  /// those that were measured.
  std::vector<std::string> fit;
  std::vector<std::string> pin;
  /// Rules of the form `KEY=A,B`. Rows with one of these values are scored, but not fitted.
  std::vector<std::string> hold_back;
  /// Whether to look for the benchmarks that would determine more, which takes some seconds.
  bool advise = true;
};

/// The number of timed calls in each simulation of a fit, unless the options give another.
inline constexpr int fitting_calls = 16;

/// `options` select and complete the rows, as for `observations_of`. All rows must be from one
/// machine, which is the base of the fit. Values given by `--set` are pinned. Throws InputError
/// before any work starts.
Calibration calibrate_from(const ImportedResults& imported, const Scenario& options,
                           const FitOptions& fitting, const Registry& registry,
                           const OnProgress& on_progress = {});

}  // namespace shmsim
