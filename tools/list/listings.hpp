// The listings of `shmsim list`, and the host diagnosis of `shmsim doctor`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/scenarios/cases/scenario.hpp"

namespace shmsim {

std::vector<std::string_view> listing_names();

/// The scenario narrows a listing to its operations, library or machine. Throws InputError.
Grid listing(std::string_view name, const Scenario& scenario, const Registry& registry);

/// What the files of the scenario's machines held that could not be used.
std::vector<std::string> machine_notes(const Scenario& scenario, const Registry& registry);

/// Checks the host for a native run with the scenario's library and ranks. Throws InputError or
/// RunError.
Grid diagnose_host(const Scenario& scenario, const Registry& registry);

}  // namespace shmsim
