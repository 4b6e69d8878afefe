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

/// Stores the errors in the machine, replacing those with the same library, operation and
/// `held_back`. It ignores rows on several nodes and rows simulated with other parameters, since
/// they say nothing about this machine.
void record_errors(Machine& machine, std::span<const Comparison> comparisons, bool held_back);

}  // namespace shmsim
