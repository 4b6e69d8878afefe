#include "shmsim/algorithms/profiles/variables.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// `barrier` names the algorithm that separates the calls of a benchmark.
bool is_ours(std::string_view key) {
  return key == "barrier" || std::ranges::count(setting_keys(), key) > 0;
}

/// A profile may also force the algorithm of any collective, or change its parameters.
bool is_about_collective(std::string_view key) {
  return key.starts_with("*.") ||
         std::ranges::count(collective_names, key.substr(0, key.find('.'))) > 0;
}

/// Replaces alternative prefixes. For Open MPI 5, `OMPI_MCA_btl_vader_fbox_max` becomes
/// `btl_sm_fbox_max`.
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
  throw InputError("{} does not read {}, so setting it changes nothing{}", profile.name, key,
                   mistake->second.empty() ? "" : "; the real variable is " + mistake->second);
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
  std::vector<std::string_view> keys = setting_keys();
  for (const auto& [name, variable] : profile.variables) keys.push_back(name);
  refuse_unknown(profile.name + " setting", usual_name(profile, key), keys);
}

/// A variable's parsed value: the text that rules see, and the shmsim settings that it implies.
struct Reading {
  std::string value;
  std::vector<Setting> settings;
};

Reading read_size(const Variable& variable, std::string_view text) {
  const std::size_t size = parse_size(text);
  Reading reading{std::to_string(size)};
  for (const auto& [key, less] : variable.sets) {
    if (size < less) throw InputError("{} is less than the least value, {}", text, less);
    reading.settings.push_back({key, std::to_string(size - less)});
  }
  return reading;
}

/// A word with an empty `meaning` changes no setting.
Reading read_word(const Variable& variable, const Variable::Word& word) {
  Reading reading{word.typed};
  if (word.meaning.empty()) return reading;
  for (const Variable::Target& target : variable.sets) {
    reading.settings.push_back({target.key, word.meaning});
  }
  if (variable.sets.empty() && word.meaning != word.typed) {
    for (const std::string_view setting : split(word.meaning, ' ')) {
      reading.settings.push_back(parse_setting(setting));
    }
  }
  return reading;
}

Reading read_list(const Variable& variable, std::string_view text) {
  const std::vector<Variable::Word>& words = variable.words;
  std::set<std::size_t> given;
  for (const std::string_view item : split(text, ',')) {
    const std::size_t word = parse_choice("value", item, names_of(words, &Variable::Word::typed));
    // Several words may have one meaning.
    given.insert(std::ranges::find(words, words[word].meaning, &Variable::Word::meaning) -
                 words.begin());
  }
  if (given.size() > 1) given.erase(0);
  Variable::Word joined;
  for (const std::size_t word : given) {
    joined.typed += (joined.typed.empty() ? "" : ",") + words[word].typed;
    joined.meaning += (joined.meaning.empty() ? "" : "+") + words[word].meaning;
  }
  return read_word(variable, joined);
}

Reading read_value(const Variable& variable, std::string_view text) {
  const std::vector<Variable::Word>& words = variable.words;
  if (variable.is_list) return read_list(variable, text);
  if (variable.is_switch) {
    const std::string digit = parse_switch(text) ? "1" : "0";
    return read_word(variable, {digit, digit});
  }
  const bool is_number = text.find_first_of("-0123456789") == 0;
  if (variable.numbered && is_number) {
    return read_word(variable, words[parse_integer(text, 0, std::ssize(words) - 1)]);
  }
  const auto typed = names_of(words, &Variable::Word::typed);
  const auto takes = [&](std::string_view word) { return std::ranges::count(typed, word) > 0; };
  if (words.empty() || (is_number && takes("SIZE") && !takes(text)))
    return read_size(variable, text);
  return read_word(variable, words[parse_choice("value", text, typed)]);
}

}  // namespace

bool takes_list(std::string_view key) {
  return !is_ours(key) && std::ranges::any_of(profile_names(), [&](std::string_view library) {
    const Profile profile = built_in_profile(library);
    const auto found = profile.variables.find(usual_name(profile, key));
    return found != profile.variables.end() && found->second.is_list;
  });
}

Translation translate(const Profile& profile, const std::vector<Setting>& settings) {
  Translation translation;
  for (const auto& [name, variable] : profile.variables)
    translation.values[name] = variable.default_value;

  std::vector<std::pair<std::string, Setting>> needs;
  const auto set_variable = [&](const TypedSetting& typed, std::vector<TypedSetting>& effects) {
    const Setting& setting = typed.setting;
    const auto found = profile.variables.find(usual_name(profile, setting.key));
    if (found == profile.variables.end()) refuse_key(profile, setting.key);
    const Variable& variable = found->second;
    const Reading reading =
        blaming(setting.key, [&] { return read_value(variable, trim(setting.value)); });
    translation.values[found->first] = reading.value;
    for (const Setting& effect : reading.settings) {
      effects.push_back({effect, typed.origin, /*by_variable=*/true});
    }
    if (!variable.needs.empty() && !reading.settings.empty()) {
      needs.emplace_back(typed.origin, parse_setting(variable.needs));
    }
    return Setting{found->first, reading.value};
  };

  for (const TypedSetting& own : profile.own_settings) {
    const TypedSetting typed{own.setting, fmt::format("{}: {}", own.origin, own.setting.key)};
    if (is_ours(own.setting.key) || is_about_collective(own.setting.key)) {
      translation.effects_of_file.push_back(typed);
    } else {
      blaming(own.origin, [&] { set_variable(typed, translation.effects_of_file); });
    }
  }
  for (const Setting& setting : settings) {
    const TypedSetting typed{setting, fmt::format("{}={}", setting.key, setting.value)};
    if (is_ours(setting.key)) {
      translation.effects.push_back(typed);
    } else {
      translation.variables.push_back(set_variable(typed, translation.effects));
    }
  }

  for (const auto& [origin, needed] : needs) {
    if (translation.values[needed.key] == needed.value) continue;
    translation.notes.push_back(fmt::format("{} is followed here, but the real {} also needs {}={}",
                                            origin, profile.name, needed.key, needed.value));
  }
  return translation;
}

}  // namespace shmsim
