// Translates a user's settings, including the real libraries' variables, into shmsim's settings.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/profiles/rules.hpp"

namespace shmsim {

struct Translation {
  /// Each key is one of shmsim's settings, or has another form that `Variable::sets` allows.
  std::vector<TypedSetting> effects;
  /// The same for the settings in a user's profile file, and in Open MPI's files of variables.
  std::vector<TypedSetting> effects_of_file;
  VariableValues values;
  VariableValues given;  ///< Those of `values` that are not mere defaults.
  /// The variable that names a file of rules, and that file. Absent if the library reads none.
  std::optional<Setting> tuning_file;
  /// The variables among the given settings, with their names and values in canonical form.
  std::vector<Setting> variables;
  std::vector<std::string> notes;
  /// Why the real library would not read a file as shmsim does, or empty if it would.
  std::string misreading;
};

/// Whether `key` is a built-in profile's variable whose one value may contain commas.
bool takes_list(std::string_view key);

/// If `key` is a built-in profile's variable that names files, this puts `directory` before each
/// relative path in the value.
std::string with_paths_from(const std::filesystem::path& directory, const Setting& setting);

/// Throws InputError for a key that the profile does not know, and suggests a correction.
Translation translate(const Profile& profile, const std::vector<Setting>& settings);

}  // namespace shmsim
