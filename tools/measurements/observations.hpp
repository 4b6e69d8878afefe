// Completes the rows from files into whole cases, using the user's options.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {

/// A case and its measured time.
struct Observation {
  Case asked;
  double measured_us = 0;
  std::string origin;  ///< `FILE:LINE`
  std::optional<RankExtremes> extremes;

  /// Throws InputError, naming the origin.
  ResolvedCase resolve(Resolver& resolver) const;
};

struct Observations {
  std::vector<Observation> rows;
  std::vector<std::string> notes;  ///< One sentence for each thing that was left out or assumed.
};

/// Returns a case with every key at its default, for each combination of the values of `--set`.
std::vector<Case> blank_cases(Scenario options, const Registry& registry);

/// An option filters the rows that state its key, and supplies the value for those that do not.
/// A list supplies one value to each such table in turn. A machine file replaces the machine of the
/// same name, and settings apply to all rows. Throws InputError, also if there were rows and
/// none is left.
Observations observations_of(ImportedResults imported, const Scenario& options,
                             const Registry& registry);

}  // namespace shmsim
