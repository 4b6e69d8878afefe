// Finds the values of the unknowns with which simulations match the measurements.
//
// Simulations are expensive, and the slopes of one measurement take a dozen or two of them. So each
// round computes slopes for one more batch of measurements and keeps those of earlier batches. It
// then takes a step that uses all of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/data_point.hpp"
#include "shmsim/tools/calibrate/least_squares.hpp"

namespace shmsim {

struct FitBudget {
  int rounds = 0;
  std::size_t batch = 0;  ///< Measurements per round. Batches wrap around after the last one.
};

struct Fit {
  Values values;
  /// Whether the data constrained the unknown at any step. If not, it keeps its base value.
  std::vector<bool> constrained;
  /// The equations at `values`, for the measurements that a batch reached and that could be
  /// simulated.
  std::vector<Equation> equations;
  std::vector<std::string> failures;  ///< One for each measurement that could not be simulated.
};

Fit fit(const Unknowns& unknowns, std::span<const DataPoint> data, FitBudget budget,
        const Controls& controls, const OnProgress& on_progress = {});

/// Returns each measurement's equation at these values. One whose simulation fails gets an equation
/// that constrains nothing.
std::vector<Equation> equations_at(const Values& values, const Unknowns& unknowns,
                                   std::span<const DataPoint> data, const Controls& controls);

/// The result of a calibration, whether from probes of the host or from a fit to results.
struct Calibration {
  Machine machine;
  std::string summary;  ///< Text for the user.
  std::vector<std::string> notes;
  std::vector<std::string> failures;
};

}  // namespace shmsim
