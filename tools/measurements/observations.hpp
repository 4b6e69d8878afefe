// From what files state to whole cases, with the help of the user's options.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/tools/measurements/records.hpp"

namespace shmsim {

/// A case, and how long it really took.
struct Observation {
  Case asked;
  double measured_us = 0;
  std::string origin;  ///< `FILE:LINE`

  /// Throws InputError, naming the origin.
  ResolvedCase resolve(Resolver& resolver) const;
};

struct Observations {
  std::vector<Observation> rows;
  std::vector<std::string> notes;  ///< What was left out or assumed, a sentence each.
};

/// Every key at its default, once for each combination of the values of `--set`.
std::vector<Case> blank_cases(Scenario options, const Registry& registry);

/// Where a record states a key, the option selects records. Where it does not, the option supplies
/// the value, and a list supplies one to each such table in turn. A machine file stands in for the
/// machine of its name, and settings apply to all. Throws InputError, also if there were rows and
/// none is left.
Observations observations_of(Records records, const Scenario& options, const Registry& registry);

}  // namespace shmsim
