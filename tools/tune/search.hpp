// Tunes a set of calls, which come from a scenario or from a recorded application.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/tune/dialect.hpp"
#include "shmsim/tools/tune/verdict.hpp"

namespace shmsim {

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
  bool times_back_to_back = false;  ///< Also record back-to-back times in the outcomes.
};

struct TunedSeries {
  Series series;
  Verdict verdict;
};

struct Search {
  /// The default's time divided by the tuned time, for each size at each site.
  std::vector<double> speedups(const TunedSeries& one) const;
  /// The resulting rules. The origin, settings and assumptions are left empty.
  TuningTable table() const;

  Objective objective = Objective::mean;
  std::vector<TunedSeries> tuned;  ///< By collective, and then by ranks.
  std::vector<std::string> notes;
  std::vector<std::string> failures;  ///< One for each series that is missing from `tuned`.
};

/// The cases must be collectives under one library, with no algorithm named. Cases with the same
/// operation, ranks and size are the sites of a series. All sites must have the same sizes.
Search search(const std::vector<ResolvedCase>& cases, const Dialect& dialect,
              const SearchOptions& options, int workers, const OnProgress& on_progress = {});

}  // namespace shmsim
