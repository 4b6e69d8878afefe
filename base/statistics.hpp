// Summaries of a list of numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace shmsim {

/// Interpolates between the two nearest values, as spreadsheets do. `values` must not be empty.
inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], position - std::floor(position));
}

inline double median(std::vector<double> values) {
  return quantile(std::move(values), 0.5);
}

/// Combines times or ratios so that large ones do not outweigh small ones.
/// `values` must not be empty.
inline double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

}  // namespace shmsim
