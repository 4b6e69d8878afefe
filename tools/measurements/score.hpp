// How far predictions are from measurements.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/measurements/observations.hpp"

namespace shmsim {

struct Comparison {
  Result predicted;
  double measured_us = 0;
  /// The range of the native runs' times, as a percentage of their median.
  std::optional<double> spread_pct;

  /// 100 (predicted / measured - 1). Nothing if the simulation failed.
  std::optional<double> error_pct() const;
};

/// Simulates each observation. Throws InputError before any work starts.
std::vector<Comparison> compare(std::span<const Observation> observations, Resolver& resolver,
                                const Controls& controls, const OnProgress& on_progress = {});

/// The errors of the comparisons that share a machine, a library and an operation. An empty name
/// means all.
struct Score {
  std::string machine;
  std::string library;
  std::string op;
  ErrorSummary error;
  std::optional<double> median_spread_pct;
  double in_range_pct = 0;  ///< The share of the measurements between `low_us` and `high_us`.
  double median_width = 1;  ///< Of `high_us / low_us`.
  /// `compared_cases` counts the cases that were measured with several algorithms, not counting
  /// `auto`. `good_choices` counts those in which the algorithm predicted fastest is within
  /// `good_choice_pct` of the measured best.
  int compared_cases = 0;
  int good_choices = 0;
};
inline constexpr double good_choice_pct = 10;

/// Returns a score for each library and operation of each machine. A total follows for each machine
/// that has several scores, and one for all if there are several machines. Failed simulations are
/// not counted.
std::vector<Score> scores_of(std::span<const Comparison> comparisons);

/// The errors of rows of one library and one group of operations, as a record of `machine`. The
/// rows may have been predicted by other fits of it, such as those that left each of them out.
/// There must be at least one row, and each must have a positive prediction.
ObservedError observed_error(const Machine& machine, std::span<const Comparison* const> rows,
                             bool held_back);

/// Stores the errors in the machine, replacing those with the same library, group of operations and
/// `held_back`. It ignores rows on several nodes, and rows simulated with other parameters or an
/// altered library, since they say nothing about this machine as it stands.
void record_errors(Machine& machine, std::span<const Comparison> comparisons, bool held_back);

}  // namespace shmsim
