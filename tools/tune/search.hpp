// Tunes a set of calls, wherever they come from: the lists of a scenario, or an application.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/tune/dialect.hpp"
#include "shmsim/tools/tune/verdict.hpp"

namespace shmsim {

struct SearchOptions {
  Objective objective = Objective::mean;
  Effort effort = Effort::quick;
  /// The only algorithms to try, for the collectives that have any here.
  std::vector<Choice> named;
  Assumptions assumed;
  /// A setting forces their algorithm, which most libraries put before any rule. They get none.
  std::set<Collective> forced;
  bool has_all_calls = false;       ///< The program makes no others, as far as a recording tells.
  bool times_back_to_back = false;  ///< For the outcomes.
};

struct TunedSeries {
  Series series;
  Verdict verdict;
};

struct Search {
  /// Of the usual time over the tuned one, for each size at each site.
  std::vector<double> speedups(const TunedSeries& one) const;
  /// The rules that follow, without an origin, settings or assumptions.
  TuningTable table() const;

  Objective objective = Objective::mean;
  std::vector<TunedSeries> tuned;  ///< By collective, and then by ranks.
  std::vector<std::string> notes;
  std::vector<std::string> failures;  ///< Of series that are missing from `tuned`.
};

/// The cases are collectives under one library, without an algorithm. Those that differ in more
/// than their operation, ranks and size are sites, all of which have the same sizes.
Search search(const std::vector<ResolvedCase>& cases, const Dialect& dialect,
              const SearchOptions& options, int jobs, const OnProgress& on_progress = {});

}  // namespace shmsim
