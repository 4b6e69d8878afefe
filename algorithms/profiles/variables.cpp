#include "shmsim/algorithms/profiles/variables.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/mca_params.hpp"
#include "shmsim/algorithms/profiles/tuning_file.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// `barrier` names the algorithm that separates the calls of a benchmark.
bool is_ours(std::string_view key) {
  return key == "barrier" || std::ranges::count(setting_keys(), key) > 0 || is_design_setting(key);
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

bool names_a_file(std::string_view value) {
  return !value.empty() && value != "none";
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

/// As in Open MPI, `~/` is the home directory.
std::string read_paths(const Variable& variable, std::string_view text,
                       const std::filesystem::path& directory) {
  if (!names_a_file(text)) return std::string(text);
  const char* home = std::getenv("HOME");
  std::vector<std::string> paths;
  for (const std::string_view path : variable.is_list ? split(text, ',') : std::vector{text}) {
    const bool is_at_home = path.starts_with("~/") && home != nullptr;
    paths.push_back(is_at_home ? std::filesystem::path(home) / path.substr(2) : directory / path);
  }
  return fmt::to_string(fmt::join(paths, ","));
}

Reading read_value(const Variable& variable, std::string_view text,
                   const std::filesystem::path& directory) {
  const std::vector<Variable::Word>& words = variable.words;
  if (variable.file != Variable::File::none) return {read_paths(variable, text, directory)};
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

/// The variable of this name in the first built-in profile that has one.
std::optional<Variable> built_in_variable(std::string_view key) {
  if (is_ours(key)) return std::nullopt;
  for (const std::string_view library : profile_names()) {
    const Profile profile = built_in_profile(library);
    const auto found = profile.variables.find(usual_name(profile, key));
    if (found != profile.variables.end()) return found->second;
  }
  return std::nullopt;
}

/// Applies the settings in the order of their precedence: a user's profile file, then the command
/// line over it, and last Open MPI's files of variables for whatever is still not set.
class Translator {
 public:
  explicit Translator(const Profile& profile) : profile_(profile) {
    for (const auto& [name, variable] : profile.variables) {
      translation_.values[name] = variable.default_value;
    }
  }

  Translation translate(const std::vector<Setting>& settings) && {
    for (const TypedSetting& own : profile_.own_settings) set_from_profile(own);
    for (const Setting& setting : settings) set_as_typed(setting);
    for (const auto& [name, variable] : profile_.variables) {
      if (variable.file == Variable::File::mca_params) set_from_mca_files(value_of(name));
    }
    for (const auto& [name, origin] : needy_) {
      const Setting needed = parse_setting(profile_.variables.at(name).needs);
      if (has(needed)) continue;
      // A user who names the file means it to be read, but not one who also turns it off.
      if (names_rules(name) && translation_.given.contains(needed.key)) {
        note("{} is ignored, since {}={}", origin, needed.key, value_of(needed.key));
        translation_.values[name].clear();
      } else {
        note("{} is followed here, but the real {} also needs {}={}", origin, profile_.name,
             needed.key, needed.value);
      }
    }
    for (const auto& [name, value] : translation_.values) {
      if (names_rules(name) && names_a_file(value)) translation_.tuning_file = {name, value};
    }
    return std::move(translation_);
  }

 private:
  template <class... Args>
  void note(fmt::format_string<Args...> text, Args&&... args) {
    translation_.notes.push_back(fmt::format(text, std::forward<Args>(args)...));
  }

  std::string value_of(const std::string& name) const {
    const auto found = translation_.values.find(name);
    return found == translation_.values.end() ? "" : found->second;
  }

  bool has(const Setting& setting) const { return value_of(setting.key) == setting.value; }

  bool names_rules(const std::string& name) const {
    const Variable::File file = profile_.variables.at(name).file;
    return file != Variable::File::none && file != Variable::File::mca_params;
  }

  /// Returns the variable and its value in canonical form.
  Setting set_variable(const TypedSetting& typed, std::vector<TypedSetting>& effects,
                       const std::filesystem::path& directory = {}) {
    const Setting& setting = typed.setting;
    const auto found = profile_.variables.find(usual_name(profile_, setting.key));
    if (found == profile_.variables.end()) refuse_key(profile_, setting.key);
    const std::string& name = found->first;
    const Variable& variable = found->second;
    const Reading reading =
        blaming(setting.key, [&] { return read_value(variable, trim(setting.value), directory); });
    translation_.values[name] = translation_.given[name] = reading.value;
    for (const Setting& effect : reading.settings) {
      effects.push_back({effect, typed.origin, /*by_variable=*/true});
    }
    const bool has_effect =
        !reading.settings.empty() || (names_rules(name) && names_a_file(reading.value));
    if (has_effect && !variable.needs.empty()) needy_.emplace_back(name, typed.origin);
    return {name, reading.value};
  }

  void set_from_profile(const TypedSetting& own) {
    const TypedSetting typed{own.setting, fmt::format("{}: {}", own.origin, own.setting.key)};
    if (is_ours(own.setting.key) || is_about_collective(own.setting.key)) {
      translation_.effects_of_file.push_back(typed);
      return;
    }
    const std::filesystem::path directory = std::filesystem::path(profile_.file).parent_path();
    blaming(own.origin, [&] { set_variable(typed, translation_.effects_of_file, directory); });
  }

  void set_as_typed(const Setting& setting) {
    const TypedSetting typed{setting, fmt::format("{}={}", setting.key, setting.value)};
    if (is_ours(setting.key)) {
      translation_.effects.push_back(typed);
      return;
    }
    const Setting set = set_variable(typed, translation_.effects);
    for (const auto& [name, value] : translation_.variables) {
      if (name != set.key || value == set.value) continue;
      if (profile_.variables.at(name).file == Variable::File::none) continue;
      throw InputError("{} is given as both {} and {}; give only one", name, value, set.value);
    }
    translation_.variables.push_back(set);
  }

  /// Whether the library would read this entry, and shmsim knows its meaning.
  bool has_bearing(const McaParam& param) const {
    const auto& [key, value] = param.setting;
    const auto found = profile_.variables.find(usual_name(profile_, key));
    if (found == profile_.variables.end() || value.empty()) return false;
    const bool is_environment_name = key.starts_with("OMPI_") || key.starts_with("UCX_");
    return is_environment_name == param.is_environment &&
           found->second.file != Variable::File::mca_params;
  }

  /// The first file of the list has precedence, and within a file the last line.
  void set_from_mca_files(const std::string& list) {
    if (!names_a_file(list)) return;
    std::map<std::string, McaParam> params;
    std::set<std::string> seen;
    std::set<std::string> unused;
    for (const std::string_view path : split(list, ',')) {
      std::vector<McaParam> of_file = read_mca_params(std::string(path));
      std::ranges::reverse(of_file);
      if (has_windows_encoding(path)) {
        translation_.misreading = fmt::format(
            "Open MPI takes the carriage returns or the byte order mark of {} for text; save it as "
            "plain Unix text",
            path);
      }
      for (const McaParam& param : of_file) {
        const std::string name = usual_name(profile_, param.setting.key);
        if (!has_bearing(param)) {
          const bool is_new = seen.insert(param.setting.key).second;
          if (is_new && !note_other_components(param)) unused.insert(param.setting.key);
        } else if (!translation_.given.contains(name)) {
          params.try_emplace(name, param);
        }
      }
    }
    set_from_mca(params, list);
    if (!unused.empty()) translation_.notes.push_back(no_bearing_note(list, unused));
  }

  /// The components are a matter of the profile. Returns whether the entry selects others.
  bool note_other_components(const McaParam& param) {
    const auto& [key, value] = param.setting;
    const bool is_ucx = profile_.name.ends_with("-ucx");
    std::string reason;
    if (key == "pml" && value == (is_ucx ? "ob1" : "ucx")) {
      reason = fmt::format("for that, choose a --library {} -ucx", is_ucx ? "without" : "with");
    } else if (key == "coll" && !selects(value, {"tuned"})) {
      reason = "predictions assume the component tuned";
    } else if (key == "btl" && !is_ucx && !selects(value, {"vader", "sm"})) {
      reason = "predictions assume shared memory within a node";
    }
    if (!reason.empty()) note("{}: {} = {} is not followed; {}", param.origin, key, value, reason);
    return !reason.empty();
  }

  /// These files state a real configuration, so what the library would ignore is ignored here too.
  void set_from_mca(const std::map<std::string, McaParam>& params, const std::string& list) {
    std::vector<TypedSetting> effects;
    std::map<std::string, std::vector<std::string_view>> dormant;  // By what they need.
    for (const bool with_needs : {false, true}) {
      for (const auto& [name, param] : params) {
        const Variable& variable = profile_.variables.at(name);
        if (variable.needs.empty() == with_needs) continue;
        if (with_needs && !has(parse_setting(variable.needs))) {
          dormant[variable.needs].push_back(name);
          continue;
        }
        set_from_line(param, variable, effects);
      }
    }
    for (const auto& [needed, names] : dormant) {
      note("{}: without {}, Open MPI ignores {}, and so does shmsim", list, needed,
           fmt::join(names, ", "));
    }
    for (const TypedSetting& effect : effects) add_unless_set(effect);
  }

  void set_from_line(const McaParam& param, const Variable& variable,
                     std::vector<TypedSetting>& effects) {
    const std::string& key = param.setting.key;
    blaming(param.origin, [&] {
      const std::string value = plain_mca_value(param.setting.value, variable);
      set_variable({{key, value}, fmt::format("{}: {}", param.origin, key)}, effects);
    });
  }

  void add_unless_set(const TypedSetting& effect) {
    const auto has_key = [&](const TypedSetting& other) {
      return other.setting.key == effect.setting.key;
    };
    if (std::ranges::any_of(translation_.effects, has_key)) return;
    if (std::ranges::any_of(translation_.effects_of_file, has_key)) return;
    // A parameter is applied last, since its algorithm may be forced on the command line.
    const bool is_parameter = effect.setting.key.find('.') != std::string::npos;
    (is_parameter ? translation_.effects : translation_.effects_of_file).push_back(effect);
  }

  const Profile& profile_;
  Translation translation_;
  /// The variables that were set and need another one, each with its origin.
  std::vector<std::pair<std::string, std::string>> needy_;
};

}  // namespace

bool takes_list(std::string_view key) {
  const std::optional<Variable> variable = built_in_variable(key);
  return variable && variable->is_list;
}

std::string with_paths_from(const std::filesystem::path& directory, const Setting& setting) {
  if (directory.empty()) return setting.value;
  const std::optional<Variable> variable = built_in_variable(setting.key);
  if (!variable || variable->file == Variable::File::none) return setting.value;
  return read_paths(*variable, setting.value, directory);
}

Translation translate(const Profile& profile, const std::vector<Setting>& settings) {
  return Translator(profile).translate(settings);
}

}  // namespace shmsim
