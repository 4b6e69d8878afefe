// Fits machines, and their libraries' overheads, to results that were taken on them.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/calibrate/fit_problem.hpp"
#include "shmsim/tools/calibrate/residuals.hpp"

namespace shmsim {

struct FittedModel {
  std::vector<Machine> machines;
  OverheadTables overheads;  ///< Only for `OverheadStore::profiles`.
  std::vector<Slopes> slopes;
  std::vector<Residual> residuals;
  std::string summary;  ///< Text for the user.
  std::vector<std::string> notes;
  std::vector<std::string> failures;
};

/// `options` select and complete the rows, as for `observations_of`. The rows' machines are the
/// bases of the fit. Values given by `--set` are pinned. Throws InputError before any work starts.
FittedModel calibrate_from(const ImportedResults& imported, const Scenario& options,
                           const FitOptions& fitting, const Registry& registry,
                           const OnProgress& on_progress = {});

}  // namespace shmsim
