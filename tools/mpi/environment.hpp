// Translates settings into the environment variables of a real MPI library.
#pragma once

#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// Returns the variable that has the setting's effect, with its value in the plainest form. If the
/// library ignores that variable unless another is set, the other follows. Empty if the library has
/// no such variable.
std::vector<Setting> variables_for(const Profile& profile, const Setting& setting);

/// Formats each variable as ` NAME=VALUE`, quoted for a shell.
std::string environment_of(const std::vector<Setting>& variables, std::string_view prefix = {});

/// The variables that make the real library run the case with its settings and its algorithm.
/// Throws InputError if it has none for one of them.
std::vector<Setting> variables_of(const ResolvedCase& resolved);

}  // namespace shmsim
