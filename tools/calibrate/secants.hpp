// How a prediction answers to each unknown.
//
// A simulated time jumps when a change reorders events, so a derivative would be mostly noise. The
// probes are a third of the value instead, and an answer no larger than the jumps counts as none.
#pragma once

#include <cstdint>
#include <vector>

#include "shmsim/tools/calibrate/datum.hpp"

namespace shmsim {

struct Secant {
  double log_step = 0;  ///< Of the unknown.
  double change = 0;    ///< Of the prediction, as a share of it.
};

/// One for each unknown. Those that had no effect on `similar`, if it is not empty, are probed
/// together, and by halves only if that has an effect.
std::vector<Secant> secants_of(const Datum& datum, const Unknowns& unknowns, const Values& values,
                               const std::vector<Secant>& similar, std::uint64_t seed);

}  // namespace shmsim
