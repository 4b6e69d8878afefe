// The observed error of a machine's predictions, and the cases to which that error applies.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

namespace shmsim {

/// Statistics of the relative error, |predicted / measured - 1|.
struct ErrorSummary {
  double median_pct = 0;
  double p90_pct = 0;
  int rows = 0;
};

/// Describes the rows on which an error was observed. The error is not claimed for other cases.
struct ErrorScope {
  struct Range {
    std::size_t least = 0;
    std::size_t most = 0;

    bool holds(std::size_t value) const { return least <= value && value <= most; }
  };
  using Names = std::set<std::string>;

  std::string model;  ///< `Machine::model_digest` when the error was observed.
  Range ranks;
  Range bytes;
  Names placements;
  Names algorithms;
  Names settings;  ///< Each entry is the complete list of settings that some rows used.
};

/// How well a machine has predicted one operation of one library.
struct ObservedError {
  std::string library;
  std::string op;
  bool held_back = false;  ///< The rows were not used to fit the parameters.
  ErrorSummary error;
  /// Absent if the file does not state it. An error without a scope is kept, but not claimed for
  /// any case.
  std::optional<ErrorScope> scope;
};

}  // namespace shmsim
