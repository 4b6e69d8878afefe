// Finds the values of the unknowns with which simulations match the measurements.
//
// Each round takes the slopes that are worth their cost, keeps those of earlier rounds, and takes a
// step. The early steps are long and need not be exact, so they use only the first measurements.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/least_squares.hpp"
#include "shmsim/tools/calibrate/slopes.hpp"

namespace shmsim {

struct FitPlan {
  /// With 0, the fit only takes slopes at its starting values.
  int rounds = 0;
  /// The values of an earlier fit, which all measurements then refine. Without them, the fit starts
  /// from the base values.
  std::optional<Values> start;
  /// Take the slopes of every measurement in every round, for measurements that are all unlike.
  bool is_exhaustive = false;
  /// Final steps that reuse the last slopes. Each has half length, which averages out the noise.
  int closing_steps = 0;
};

struct Fit {
  Values values;
  /// Whether the data constrained the unknown at any step. If not, only its prior moved it.
  std::vector<bool> constrained;
  std::vector<PredictedTimes> predictions;  ///< For each measurement, at `values`.
  /// At `values`, in the order of the measurements. One that could not be simulated has none. One
  /// with extremes has three, of which the first is for the mean.
  std::vector<Equation> equations;
  std::vector<FitVariable> variables;  ///< For a further step from `values`.
  std::vector<Slopes> slopes;
};

/// `slopes` are those of an earlier fit, which need not be taken again.
Fit fit(const Unknowns& unknowns, std::span<const DataPoint> data, const FitPlan& plan,
        std::vector<Slopes> slopes, const Controls& controls, const OnProgress& on_progress = {});

/// The result of calibrating one machine.
struct Calibration {
  Machine machine;
  std::string summary;  ///< Text for the user.
  std::vector<std::string> notes;
  std::vector<std::string> failures;
};

}  // namespace shmsim
