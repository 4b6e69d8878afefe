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
  /// From the fastest native run to the slowest, as a share of their median.
  std::optional<double> spread_pct;

  /// 100 (predicted / measured - 1). Nothing if the simulation failed.
  std::optional<double> error_pct() const;
};

/// Simulates each observation. Throws InputError before any work starts.
std::vector<Comparison> compare(std::span<const Observation> observations, Resolver& resolver,
                                const Controls& controls, const OnProgress& on_progress = {});

/// Of the comparisons that share a machine, a library and an operation. An empty name is for all.
struct Score {
  std::string machine;
  std::string library;
  std::string op;
  ErrorSummary error;
  std::optional<double> median_spread_pct;
  /// The cases that were measured with several algorithms, not counting `auto`, and those of them
  /// in which the one predicted fastest is within `good_choice_pct` of the best.
  int contests = 0;
  int good_choices = 0;
};
inline constexpr double good_choice_pct = 10;

/// One for each operation, then one for each machine that has several, then one for all if there
/// are several machines. Failed simulations are not counted.
std::vector<Score> scores_of(std::span<const Comparison> comparisons);

/// The errors of the comparisons replace those of the same kind. Rows on several nodes, or
/// simulated with other parameters than the machine's, say nothing of it and do not count.
void record_errors(Machine& machine, std::span<const Comparison> comparisons, bool held_back);

}  // namespace shmsim
