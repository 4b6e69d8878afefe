// Tunes a set of calls, which come from a scenario or from a recorded application.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/tune/rule_format.hpp"
#include "shmsim/tools/tune/series_result.hpp"

namespace shmsim {

struct TuningResult;

struct SearchOptions {
  Objective objective = Objective::mean;
  Effort effort = Effort::quick;
  /// If a collective has algorithms in this list, only those are tried for it.
  std::vector<Choice> named;
  Assumptions assumed;
  /// Collectives whose algorithm a setting forces. They get no rules, since most libraries give the
  /// setting precedence.
  std::set<Collective> forced;
  bool has_all_calls = false;       ///< A recording shows that the program makes no other calls.
  bool times_back_to_back = false;  ///< Also record back-to-back times in the results.
  /// If present, each point gets finalists, and this decides among them.
  std::function<void(TuningResult&)> confirm;
};

struct TunedSeries {
  Series series;
  SeriesResult result;
};

struct TuningResult {
  /// The default's time divided by the tuned time, for each size at each configuration.
  std::vector<double> speedups(const TunedSeries& one) const;
  /// The resulting rules. The origin, settings and assumptions are left empty.
  TuningTable table() const;

  Objective objective = Objective::mean;
  Effort effort = Effort::quick;
  std::vector<TunedSeries> tuned;  ///< By collective, and then by ranks.
  /// Collectives whose default stays on, although rules beat it in some cases.
  std::set<Collective> contested;
  /// The real library that confirmed the rules, or empty, and how many choices it had to time.
  std::string real_library;
  std::size_t choices_timed = 0;
  std::vector<std::string> notes;
  std::vector<std::string> failures;  ///< One for each series that is missing from `tuned`.
};

/// The cases must be collectives under one library, with no algorithm named. Cases with the same
/// operation, ranks and size are the configurations of a series. All configurations must have the
/// same sizes.
TuningResult search(const std::vector<ResolvedCase>& cases, const RuleFormat& rule_format,
                    const SearchOptions& options, int workers, const OnProgress& on_progress = {});

}  // namespace shmsim
