// The command `explain`, from a scenario to its report.
#pragma once

#include <filesystem>

#include "shmsim/tools/report/report.hpp"

namespace shmsim {

inline constexpr std::size_t max_explained_cases = 1000;

/// Also writes a timeline of the explained calls to `trace_file`, unless that is empty. Throws
/// InputError before any work starts, or RunError if the file cannot be written.
Report explain_scenario(const Scenario& scenario, const Registry& registry,
                        const std::filesystem::path& trace_file = {},
                        const OnProgress& on_progress = {});

}  // namespace shmsim
