// Estimates the sensitivity of a prediction to each unknown, by finite differences.
//
// A simulated time jumps when a change reorders events, so a derivative would be mostly noise. Each
// unknown is instead changed by about a third of its value. An effect no larger than those jumps
// counts as zero.
#pragma once

#include <cstdint>
#include <vector>

#include "shmsim/tools/calibrate/datum.hpp"

namespace shmsim {

struct Secant {
  double log_step = 0;  ///< The change in the unknown's logarithm.
  double change = 0;    ///< The relative change in the prediction.
};

/// Returns a secant for each unknown. `similar` holds the secants of a similar measurement, or is
/// empty. Unknowns that had no effect there are changed together, and that group is bisected only
/// if it has an effect.
std::vector<Secant> secants_of(const Datum& datum, const Unknowns& unknowns, const Values& values,
                               const std::vector<Secant>& similar, std::uint64_t seed);

}  // namespace shmsim
