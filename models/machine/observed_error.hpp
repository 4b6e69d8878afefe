// The error that was observed between predictions and measurements.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

namespace shmsim {

/// The 10th and the 90th percentile of measured / predicted.
struct ErrorRange {
  double low = 1;
  double high = 1;

  double width() const { return high / low; }
};

/// With this many rows, the share of further rows inside their range has a standard error of 4%.
inline constexpr int least_rows_of_own_range = 100;

struct ErrorSummary {
  /// Percentiles of |predicted / measured - 1|.
  double median_pct = 0;
  double p90_pct = 0;
  int rows = 0;
  std::optional<ErrorRange> range;  ///< Files of version 1 have none.
  int most_ranks = 0;
};

struct PredictedAndMeasured {
  double predicted_us = 0;
  double measured_us = 0;
  int ranks = 0;
  double weight = 1;  ///< In the range. It lets a machine with few rows count like one with many.
};

/// With n rows, the range runs from the k-th smallest ratio to the k-th largest, where k is
/// (n + 1) / 10 rounded down. A further row then falls inside at least four times in five, which
/// interpolated percentiles of few rows do not achieve. There must be at least one row, and all
/// times must be positive.
ErrorSummary summarise_errors(std::span<const PredictedAndMeasured> rows);

/// How well a machine has predicted one group of operations with one library.
struct ObservedError {
  std::string library;
  std::string group;       ///< See `group_of`. A file of version 1 names one operation.
  bool held_back = false;  ///< The rows were not used to fit the parameters.
  ErrorSummary error;
  std::set<std::string> ops;  ///< The operations of the rows.
  std::string model;          ///< `Machine::model_digest` when the error was observed.
};

}  // namespace shmsim
