#include "shmsim/tools/mpi/environment.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "shmsim/algorithms/profiles/selection_tree.hpp"
#include "shmsim/algorithms/profiles/variables.hpp"
#include "shmsim/base/errors.hpp"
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

using Variables = std::vector<Setting>;

void append_variables(Variables& to, const Variables& more) {
  to.insert(to.end(), more.begin(), more.end());
}

bool has_target(const Variable& variable, std::string_view key) {
  return std::ranges::count(variable.sets, key, &Variable::Target::key) > 0;
}

/// The variables for those arguments of the choice that have one.
Variables variables_for_arguments(const Profile& profile, const Choice& choice) {
  const std::string_view collective = name_of(choice.algorithm->collective, collective_names);
  Variables variables;
  for (const Parameter& parameter : choice.algorithm->parameters) {
    const auto sets = [&](const Variable& variable, std::string_view of,
                          std::string_view algorithm) {
      return has_target(variable, fmt::format("{}.{}.{}", of, algorithm, parameter.name));
    };
    for (const auto& [name, variable] : profile.variables) {
      const std::string_view algorithm = choice.algorithm->name;
      const bool takes_it = sets(variable, collective, "forced") ||
                            sets(variable, collective, algorithm) || sets(variable, "*", algorithm);
      if (!takes_it || !variable.words.empty()) continue;
      append_variables(variables, variables_for(profile, {name, choice.arguments.text(parameter)}));
    }
  }
  return variables;
}

/// Each way to name the choice's algorithm. The last names none, and leaves it to the library.
std::vector<Variables> ways_to_name(const Profile& profile, const Choice& choice) {
  const Algorithm& algorithm = *choice.algorithm;
  std::vector<Variables> ways;
  for (const auto& [name, variable] : profile.variables) {
    if (!has_target(variable, name_of(algorithm.collective, collective_names))) continue;
    for (const Variable::Word& word : variable.words) {
      if (split(word.meaning, ':').front() != algorithm.name) continue;
      ways.push_back(variables_for(profile, {name, word.typed}));
    }
  }
  ways.emplace_back();
  return ways;
}

/// Adds the variables under which the profile selects what the case's algorithm would run.
Variables with_forced_algorithm(const Variables& given, const ResolvedCase& resolved,
                                const Choice& choice) {
  const Profile& profile = resolved.library->profile();
  const Choice wanted = selection_of(resolved).ran();
  const Choice first = selection_of(resolved).steps.front().choice;
  ResolvedCase unnamed = resolved;
  unnamed.asked.benchmark.algorithm.reset();
  for (const Variables& naming : ways_to_name(profile, choice)) {
    Variables variables = given;
    append_variables(variables, naming);
    append_variables(variables, variables_for_arguments(profile, first));
    unnamed.library = std::make_shared<Library>(resolved.library->registry(), profile, variables);
    if (selection_of(unnamed).ran() != wanted) continue;
    if (naming.empty() || !profile.variables.contains("MPIR_CVAR_DEVICE_COLLECTIVES"))
      return variables;
    // Turning off all the device's collectives would also change the barrier between the calls.
    variables.erase(std::remove(variables.begin() + std::ssize(given), variables.end(),
                                Setting{"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}),
                    variables.end());
    variables.push_back(SelectionTree::device_off(choice.algorithm->collective));
    return variables;
  }
  throw InputError("{}: no variable makes {} run {}", resolved.asked.algorithm.source->origin,
                   profile.name, choice.text());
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

std::vector<Setting> variables_of(const ResolvedCase& resolved) {
  if (const std::string& reason = resolved.library->misreading(); !reason.empty()) {
    throw InputError("{}", reason);
  }
  const Profile& profile = resolved.library->profile();
  Variables variables;
  for (const InputValue& typed : resolved.asked.settings) {
    if (!is_for_library(typed)) continue;
    const Variables own = variables_for(profile, setting_of(typed));
    if (own.empty()) {
      throw InputError("{}: {} has no variable for {}", typed.source->origin, profile.name,
                       typed.text);
    }
    append_variables(variables, own);
  }
  const Choice* choice = resolved.asked.benchmark.choice();
  return choice != nullptr ? with_forced_algorithm(variables, resolved, *choice) : variables;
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
