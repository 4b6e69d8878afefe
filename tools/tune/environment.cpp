#include "shmsim/tools/tune/environment.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "shmsim/algorithms/profiles/variables.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// The value that `variable` must have to produce the shmsim setting `own`, if there is one.
std::optional<std::string> value_for(const Variable& variable, const Setting& own) {
  const auto target = std::ranges::find(variable.sets, own.key, &Variable::Target::key);
  if (target != variable.sets.end()) {
    return variable.is_switch ? own.value : std::to_string(parse_size(own.value) + target->less);
  }
  const std::string wanted = fmt::format("{}={}", own.key, own.value);
  for (const Variable::Word& word : variable.words) {
    if (std::ranges::count(split(word.meaning, ' '), wanted) > 0) return word.typed;
  }
  return std::nullopt;
}

/// If several variables produce the setting, picks the one with the fewest side effects.
std::optional<Setting> variable_for(const Profile& profile, const Setting& own) {
  std::optional<Setting> found;
  std::size_t least_targets = SIZE_MAX;
  for (const auto& [name, variable] : profile.variables) {
    const std::optional<std::string> value = value_for(variable, own);
    if (!value || variable.sets.size() >= least_targets) continue;
    found = {name, *value};
    least_targets = variable.sets.size();
  }
  return found;
}

}  // namespace

std::vector<Setting> variables_for(const Profile& profile, const Setting& setting) {
  const bool is_ours = std::ranges::count(setting_keys(), setting.key) > 0;
  const std::optional<Setting> typed =
      is_ours ? variable_for(profile, Setting{setting.key, canonical_value(setting)}) : setting;
  if (!typed) return {};
  std::vector<Setting> variables = translate(profile, {*typed}).variables;
  if (variables.empty()) return {};
  const std::string& needed = profile.variables.at(variables.front().key).needs;
  if (!needed.empty()) variables.push_back(parse_setting(needed));
  return variables;
}

std::string environment_of(const std::vector<Setting>& variables, std::string_view prefix) {
  std::string text;
  for (const auto& [key, value] : variables) {
    // UCX reads its own variables, whichever library runs on it.
    text += fmt::format(" {}{}={}", key.starts_with("UCX_") ? "" : prefix, key, shell_word(value));
  }
  return text;
}

}  // namespace shmsim
