// The sensitivity of one prediction to each unknown.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "shmsim/tools/calibrate/data_point.hpp"

namespace shmsim {

/// A number for each of three times: the mean over the ranks, the least and the greatest.
using ByTime = std::array<double, 3>;

inline ByTime times_of(const Measurement& measurement) {
  return {measurement.latency_us, measurement.min_us, measurement.max_us};
}

/// A finite difference. A simulated time jumps when a change reorders events, so a derivative would
/// be mostly noise. Each unknown is instead changed by about a third of its value. An effect no
/// larger than those jumps counts as zero.
struct Secant {
  double value = 0;     ///< Of the unknown, before the step.
  double log_step = 0;  ///< The change in the unknown's logarithm.
  ByTime change{};      ///< The relative changes in the prediction.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Secant, value, log_step, change)

/// By the key of the unknown.
using Secants = std::map<std::string, Secant>;

/// Returns a secant for each of the `wanted` unknowns. `similar` holds the secants of a similar
/// measurement, or is empty. Unknowns that had no effect there are changed together, and that group
/// is bisected only if it has an effect.
Secants secants_of(const DataPoint& point, const Unknowns& unknowns, const Values& values,
                   std::span<const std::size_t> wanted, const Secants& similar, std::uint64_t seed);

}  // namespace shmsim
