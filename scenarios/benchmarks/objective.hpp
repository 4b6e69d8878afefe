// The quantity that a search minimises.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "shmsim/scenarios/benchmarks/measure.hpp"

namespace shmsim {

/// How the ranks' times are combined into one.
enum class Objective : std::uint8_t { mean, max };
inline constexpr std::array<std::string_view, 2> objective_names{"mean", "max"};

inline double time_of(const Measurement& measurement, Objective objective) {
  return objective == Objective::max ? measurement.max_us : measurement.latency_us;
}

/// Combines the times or ratios of several cases, so that long calls do not outweigh short ones.
/// `values` must not be empty.
inline double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace shmsim
