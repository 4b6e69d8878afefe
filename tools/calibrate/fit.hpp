// Finds the unknowns with which simulations match the data.
//
// Simulations are dear, and the slopes of one datum take a dozen or two. So each round takes the
// slopes of a further batch, keeps those of the earlier ones, and steps on all of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/calibrate/datum.hpp"
#include "shmsim/tools/calibrate/least_squares.hpp"

namespace shmsim {

struct Effort {
  int rounds = 0;
  std::size_t batch = 0;  ///< After the last datum, the batches start again from the first.
};

struct Fit {
  Values values;
  /// Whether the data had a bearing on the unknown at some step. If not, it has its base value.
  std::vector<bool> felt;
  /// At those values, for the data that were reached and could be simulated.
  std::vector<Equation> equations;
  std::vector<std::string> failures;  ///< Of the data that could not be simulated.
};

Fit fit(const Unknowns& unknowns, std::span<const Datum> data, Effort effort,
        const Controls& controls, const OnProgress& on_progress = {});

/// What each datum would tell about the unknowns at these values. One that fails tells nothing.
std::vector<Equation> equations_at(const Values& values, const Unknowns& unknowns,
                                   std::span<const Datum> data, const Controls& controls);

}  // namespace shmsim
