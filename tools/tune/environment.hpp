// Settings as the environment variables of a real MPI library.
#pragma once

#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"

namespace shmsim {

/// The variable that has the setting's effect, with its value in the plainest form, and any other
/// without which the library would ignore it. Empty if the library has no such variable.
std::vector<Setting> variables_for(const Profile& profile, const Setting& setting);

/// As ` NAME=VALUE` each, for a shell.
std::string environment_of(const std::vector<Setting>& variables, std::string_view prefix = {});

}  // namespace shmsim
