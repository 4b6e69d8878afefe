// What a search makes least.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "shmsim/scenarios/benchmarks/measure.hpp"

namespace shmsim {

/// Of the ranks' times.
enum class Objective : std::uint8_t { mean, max };
inline constexpr std::array<std::string_view, 2> objective_names{"mean", "max"};

inline double time_of(const Measurement& measurement, Objective objective) {
  return objective == Objective::max ? measurement.max_us : measurement.latency_us;
}

/// Of several cases' times or ratios, so that a long call does not drown a short one. There is at
/// least one value.
inline double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace shmsim
