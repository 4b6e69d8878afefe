#include "shmsim/models/machine/observed_error.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "shmsim/base/statistics.hpp"

namespace shmsim {
namespace {

constexpr double tail_share = 0.1;

double ratio_of(const PredictedAndMeasured& row) {
  return row.measured_us / row.predicted_us;
}

/// The ratio of the last row that fits into `tail_weight`, or else that of the first row.
double end_of_tail(const auto& rows, double tail_weight) {
  double ratio = ratio_of(rows.front());
  for (const PredictedAndMeasured& row : rows) {
    tail_weight -= row.weight;
    if (tail_weight < -1e-9 * row.weight) break;
    ratio = ratio_of(row);
  }
  return ratio;
}

ErrorRange error_range_of(std::vector<PredictedAndMeasured> rows) {
  double weights = 0;
  double squares = 0;
  for (const PredictedAndMeasured& row : rows) {
    weights += row.weight;
    squares += row.weight * row.weight;
  }
  // With equal weights, this is a tenth of n + 1 rows.
  const double tail_weight = tail_share * (weights + squares / weights);
  std::ranges::sort(rows, {}, ratio_of);
  const double low = end_of_tail(rows, tail_weight);
  std::ranges::reverse(rows);
  return {low, end_of_tail(rows, tail_weight)};
}

}  // namespace

ErrorSummary summarise_errors(std::span<const PredictedAndMeasured> rows) {
  std::vector<double> errors_pct;
  errors_pct.reserve(rows.size());
  for (const PredictedAndMeasured& row : rows) {
    errors_pct.push_back(100 * std::abs(row.predicted_us / row.measured_us - 1));
  }
  return {.median_pct = median(errors_pct),
          .p90_pct = quantile(errors_pct, 0.9),
          .rows = static_cast<int>(rows.size()),
          .range = error_range_of({rows.begin(), rows.end()}),
          .most_ranks = std::ranges::max(rows, {}, &PredictedAndMeasured::ranks).ranks};
}

}  // namespace shmsim
