// Turns what users set, the libraries' own variables included, into our terms.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/profiles/rules.hpp"

namespace shmsim {

struct Translation {
  /// The keys are ours, or of another of the forms of `Variable::sets`.
  std::vector<TypedSetting> effects;
  std::vector<TypedSetting> effects_of_file;  ///< Those of the profile's own settings.
  VariableValues values;
  /// The variables among the settings given, by their usual names and with values in plain form.
  std::vector<Setting> variables;
  std::vector<std::string> notes;
};

/// Throws InputError for a key that the profile does not know, with what was probably meant.
Translation translate(const Profile& profile, const std::vector<Setting>& settings);

}  // namespace shmsim
