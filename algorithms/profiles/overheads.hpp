// The overheads that were fitted to all machines together. The profiles' own files hold only the
// estimates from which a fit starts, so that a refit does not depend on the fit before it.
#pragma once

#include <map>
#include <string>

namespace shmsim {

/// Cycles, keyed by the profile or part that has the estimate, and then by the name of the setting.
using OverheadTables = std::map<std::string, std::map<std::string, double>>;

/// The tables of fitted/overheads.toml, which the program embeds.
const OverheadTables& fitted_overhead_tables();

/// The text of that file.
std::string format_overhead_tables(const OverheadTables& tables);

}  // namespace shmsim
