// Turns what users set, the libraries' own variables included, into our terms.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/profiles/rules.hpp"

namespace shmsim {

struct Translation {
  struct Effect {
    Setting setting;     ///< The key is ours, or another of the forms of `Variable::sets`.
    std::string origin;  ///< What the user typed.
  };
  std::vector<Effect> effects;
  VariableValues values;
  std::vector<std::string> notes;
};

/// Throws InputError for a key that the profile does not know, with what was probably meant.
Translation translate(const Profile& profile, const std::vector<Setting>& settings);

/// Whether `key` is one of our settings, or a name that some profile knows.
bool is_library_setting(std::string_view key);

}  // namespace shmsim
