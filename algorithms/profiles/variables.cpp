#include "shmsim/algorithms/profiles/variables.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

bool is_ours(std::string_view key) {
  return std::ranges::count(tuning_keys(), key) > 0;
}

/// `OMPI_MCA_btl_vader_fbox_max` is `btl_sm_fbox_max` to Open MPI 5.
std::string usual_name(const Profile& profile, std::string_view key) {
  std::string name(key);
  for (const auto& [prefix, meaning] : profile.prefixes) {
    if (name.starts_with(prefix)) name.replace(0, prefix.size(), meaning);
  }
  return name;
}

/// The built-in profiles that have a variable of this name.
std::vector<std::string_view> readers_of(std::string_view key) {
  std::vector<std::string_view> readers;
  for (const std::string_view library : profile_names()) {
    const Profile profile = built_in_profile(library);
    if (profile.variables.contains(usual_name(profile, key))) readers.push_back(library);
  }
  return readers;
}

void refuse_if_mistaken(const Profile& profile, std::string_view key) {
  const auto mistake = profile.mistakes.find(usual_name(profile, key));
  if (mistake == profile.mistakes.end()) return;
  throw InputError("{} does not read {}, so setting it changes nothing; the real variable is {}",
                   profile.name, key, mistake->second);
}

[[noreturn]] void refuse_key(const Profile& profile, std::string_view key) {
  refuse_if_mistaken(profile, key);
  if (const auto readers = readers_of(key); !readers.empty()) {
    throw InputError("{} is a variable of {}, not of {}", key, fmt::join(readers, ", "),
                     profile.name);
  }
  for (const std::string_view library : profile_names()) {
    refuse_if_mistaken(built_in_profile(library), key);
  }
  std::vector<std::string_view> keys = tuning_keys();
  for (const auto& [name, variable] : profile.variables) keys.push_back(name);
  refuse_unknown(profile.name + " setting", usual_name(profile, key), keys);
}

const Variable::Word& find_word(const Variable& variable, std::string_view value) {
  const std::vector<Variable::Word>& words = variable.words;
  if (variable.numbered && value.find_first_not_of("-0123456789") == std::string_view::npos) {
    return words[parse_integer(value, 0, std::ssize(words) - 1)];
  }
  std::vector<std::string_view> typed(words.size());
  std::ranges::transform(words, typed.begin(), &Variable::Word::typed);
  return words[parse_choice("value", value, typed)];
}

/// What rules see of a value, and what it gives to the settings that the variable sets.
Variable::Word read_value(const Variable& variable, std::string_view value) {
  if (!variable.words.empty()) return find_word(variable, value);
  if (variable.is_switch) {
    const std::string digit = parse_switch(value) ? "1" : "0";
    return {digit, digit};
  }
  const std::size_t size = parse_size(value);
  if (size < variable.less) {
    throw InputError("it counts {} bytes of headers, so it cannot be smaller", variable.less);
  }
  return {std::to_string(size), std::to_string(size - variable.less)};
}

Setting parse_setting(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, '=');
  return {std::string(sides.front()), std::string(sides.back())};
}

/// A word without a meaning leaves things as they are.
std::vector<Setting> effects_of(const Variable& variable, const std::string& meaning) {
  std::vector<Setting> effects;
  if (meaning.empty()) return effects;
  for (const std::string& key : variable.sets) effects.push_back({key, meaning});
  if (variable.sets.empty() && meaning.find('=') != std::string::npos) {
    for (const std::string_view one : split(meaning, ' ')) effects.push_back(parse_setting(one));
  }
  return effects;
}

}  // namespace

Translation translate(const Profile& profile, const std::vector<Setting>& settings) {
  Translation translation;
  for (const auto& [name, variable] : profile.variables) translation.values[name] = variable.preset;

  std::vector<std::pair<std::string, std::string>> needs;
  for (const Setting& setting : settings) {
    const std::string origin = fmt::format("{}={}", setting.key, setting.value);
    if (is_ours(setting.key)) {
      translation.effects.push_back({setting, origin});
      continue;
    }
    const auto found = profile.variables.find(usual_name(profile, setting.key));
    if (found == profile.variables.end()) refuse_key(profile, setting.key);
    const Variable& variable = found->second;
    const Variable::Word word =
        blaming(setting.key, [&] { return read_value(variable, trim(setting.value)); });
    translation.values[found->first] = word.typed;
    for (const Setting& effect : effects_of(variable, word.meaning)) {
      translation.effects.push_back({effect, origin});
    }
    if (!variable.needs.empty() && !word.meaning.empty())
      needs.emplace_back(origin, variable.needs);
  }

  for (const auto& [origin, need] : needs) {
    const Setting needed = parse_setting(need);
    if (translation.values[needed.key] == needed.value) continue;
    translation.notes.push_back(fmt::format("{} is followed here, but the real {} also needs {}",
                                            origin, profile.name, need));
  }
  return translation;
}

bool is_library_setting(std::string_view key) {
  return is_ours(key) || std::ranges::any_of(profile_names(), [&](std::string_view library) {
           const Profile profile = built_in_profile(library);
           const std::string name = usual_name(profile, key);
           return profile.variables.contains(name) || profile.mistakes.contains(name);
         });
}

}  // namespace shmsim
