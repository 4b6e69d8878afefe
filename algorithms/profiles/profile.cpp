#include "shmsim/algorithms/profiles/profile.hpp"

#include <algorithm>
#include <initializer_list>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/overheads.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"

namespace shmsim {
namespace {

constexpr int format_version = 1;

enum class Section : std::uint8_t {
  settings,
  tables,
  between_nodes,
  variables,
  prefixes,
  mistakes,
  component,
  with_xpmem,
  machines
};
constexpr std::array<std::string_view, 9> section_names{"settings",  "tables",     "between_nodes",
                                                        "variables", "prefixes",   "mistakes",
                                                        "component", "with_xpmem", "machines"};

constexpr std::array<std::string_view, 4> file_kind_names{"none", "mca_params", "rules",
                                                          "selection_tree"};

struct File {
  std::string_view name;
  std::string_view text;
};

const std::initializer_list<File> profile_files{
#include "profiles.inc"
};

/// Fragments that several profiles include.
const std::initializer_list<File> part_files{
#include "profile_parts.inc"
};

const File& find_file(std::string_view name) {
  for (const auto& files : {profile_files, part_files}) {
    const File* found = std::ranges::find(files, name, &File::name);
    if (found != files.end()) return *found;
  }
  refuse_unknown("profile", name, profile_names());
}

/// `typed -> meaning`, or a word that means itself.
Variable::Word parse_word(std::string_view text) {
  const std::size_t arrow = text.find("->");
  return {std::string(trim(text.substr(0, arrow))),
          std::string(trim(arrow == std::string_view::npos ? text : text.substr(arrow + 2)))};
}

/// `KEY`, or `KEY - NUMBER`.
Variable::Target parse_target(std::string_view text) {
  const std::size_t minus = text.find(" - ");
  if (minus == std::string_view::npos) return {std::string(text)};
  return {std::string(text.substr(0, minus)), parse_size(text.substr(minus + 3))};
}

/// A switch as rules see it.
std::string switch_digit(std::string_view text) {
  return parse_switch(text) ? "1" : "0";
}

void read_variable(Variable& variable, const TomlEntry& entry) {
  const std::string& key = entry.key;
  if (key == "help") {
    variable.help = entry.value();
  } else if (key == "sets") {
    for (const std::string& target : entry.values) variable.sets.push_back(parse_target(target));
  } else if (key == "default") {
    variable.is_switch = entry.value() == "true" || entry.value() == "false";
    variable.default_value = entry.value();
    if (variable.is_switch) variable.default_value = switch_digit(entry.value());
  } else if (key == "words" || key == "numbered" || key == "list") {
    for (const std::string& word : entry.values) variable.words.push_back(parse_word(word));
    variable.numbered = key == "numbered";
    variable.is_list = key == "list";
  } else if (key == "needs") {
    variable.needs = entry.value();
  } else if (key == "file") {
    variable.file = parse_enum<Variable::File>("kind of file", entry.value(), file_kind_names);
    variable.is_list = variable.file == Variable::File::mca_params;
  } else if (key == "overrides_forced") {
    variable.overrides_forced = parse_switch(entry.value());
  } else {
    refuse_unknown("key", key,
                   {"help", "sets", "default", "words", "numbered", "list", "needs", "file",
                    "overrides_forced"});
  }
}

/// Reads a profile file. Its entries override those of the files that it includes, one by one.
class FileReader {
 public:
  FileReader(Profile& profile, const File& file, bool is_users)
      : profile_(profile), file_(file), is_users_(is_users) {}

  void read() {
    const std::vector<TomlEntry> entries = parse_toml(file_.text, file_.name, format_version);
    for (const TomlEntry& entry : entries) {
      if (!is_include(entry)) continue;
      for (const std::string& name : entry.values) {
        include(blaming(entry.origin, [&] { return find_file(lower_case(trim(name))); }));
      }
    }
    for (const TomlEntry& entry : entries) {
      if (is_include(entry)) continue;
      blaming(entry.origin, [&] { entry.table.empty() ? read_top(entry) : read_in_table(entry); });
    }
  }

 private:
  static bool is_include(const TomlEntry& entry) {
    return entry.table.empty() && lower_case(entry.key) == "include";
  }

  void read_top(const TomlEntry& entry) {
    const std::string key = lower_case(entry.key);
    if (key == "summary") {
      profile_.summary = entry.value();
    } else if (key == "extrapolated") {
      profile_.extrapolated.clear();
      for (const std::string& text : entry.values) {
        profile_.extrapolated.push_back({text, entry.origin + ": extrapolated"});
      }
    } else if (std::ranges::count(setting_keys(), key) > 0) {
      throw InputError("{} belongs under [settings]", key);
    } else if (std::ranges::count(collective_names, key) > 0) {
      throw InputError("{} belongs under [tables]", key);
    } else {
      refuse_unknown("key", entry.key, {"version", "include", "summary", "extrapolated"});
    }
  }

  void include(const File& included) {
    FileReader(profile_, included, /*is_users=*/false).read();
    if (is_users_ && std::ranges::count(profile_files, included.name, &File::name) > 0) {
      profile_.name = included.name;
    }
  }

  // TOML parses a dotted key such as `bcast.knomial.radix` as nested tables, so this rejoins it.
  void read_in_table(const TomlEntry& entry) {
    const std::size_t dot = entry.table.find('.');
    const std::string inner = dot == std::string::npos ? "" : entry.table.substr(dot + 1);
    const std::string key = inner.empty() ? entry.key : inner + '.' + entry.key;
    const std::string origin = fmt::format("{}: {}", entry.origin, key);
    const auto table = [&](Profile::Tables& tables) {
      tables[parse_enum<std::size_t>("collective", key, collective_names)] = {entry.value(),
                                                                              origin};
    };
    switch (parse_enum<Section>("table", entry.table.substr(0, dot), section_names)) {
      case Section::settings: return read_setting({key, entry.value()}, entry.origin);
      case Section::tables: return table(is_users_ ? profile_.own_tables : profile_.tables);
      case Section::between_nodes: return table(profile_.between_nodes);
      case Section::component: return table(profile_.component);
      case Section::with_xpmem: profile_.with_xpmem[key] = entry.value(); return;
      case Section::variables: return read_variable(variable_named(inner), entry);
      case Section::prefixes: profile_.prefixes[key] = entry.value(); return;
      case Section::machines:
        if (inner.empty()) throw InputError("{} belongs under [machines.NAME]", key);
        profile_.machines[inner][entry.key] = entry.value();
        return;
      case Section::mistakes:
        profile_.variables.erase(key);
        profile_.mistakes[key] = entry.value();
        return;
    }
  }

  void read_setting(const Setting& setting, const std::string& origin) {
    if (is_users_) {
      profile_.own_settings.push_back({setting, origin});
    } else {
      profile_.settings[setting.key] = setting.value;
      if (setting.key.ends_with("_cycles")) read_overhead(setting);
    }
  }

  void read_overhead(const Setting& estimate) {
    const std::string file(file_.name);
    profile_.overhead_estimates[estimate.key] = {file, parse_number(estimate.value)};
    const auto fitted = fitted_overhead_tables().find(file);
    if (fitted == fitted_overhead_tables().end() || !fitted->second.contains(estimate.key)) return;
    profile_.settings[estimate.key] = fmt::to_string(fitted->second.at(estimate.key));
  }

  Variable& variable_named(const std::string& name) {
    if (name.empty()) {
      throw InputError("[variables] describes variables; their values go under [settings]");
    }
    if (variables_begun_.insert(name).second) profile_.variables.erase(name);
    return profile_.variables[name];
  }

  Profile& profile_;
  File file_;
  bool is_users_;
  std::set<std::string> variables_begun_;
};

constexpr std::size_t max_file_bytes = 4 * mib;

}  // namespace

bool Profile::prefers_xpmem() const {
  const auto found = settings.find("xpmem");
  return found != settings.end() && parse_switch(found->second);
}

void Profile::adapt_to(std::string_view machine) {
  const auto entry = machines.find(machine);
  if (entry == machines.end()) return;
  for (const auto& [key, value] : entry->second) {
    const auto variable = variables.find(key);
    if (variable == variables.end()) {
      settings[key] = machine_settings[key] = value;
    } else {
      variable->second.default_value = variable->second.is_switch ? switch_digit(value) : value;
    }
  }
}

void Profile::choose_by(const std::map<std::string, std::string>& rules) {
  if (name != profile_names().front()) return;
  for (const auto& rule : rules) {
    const std::string origin = "[tables]: " + rule.first;
    blaming(origin, [&] {
      machine_tables[parse_enum<std::size_t>("collective", rule.first, collective_names)] = {
          rule.second, origin};
    });
  }
}

std::vector<std::string_view> profile_names() {
  auto names = names_of(profile_files, &File::name);
  std::ranges::sort(names, {}, [](auto name) { return std::pair(name != "shmsim", name); });
  return names;
}

Profile built_in_profile(std::string_view name) {
  const std::vector<std::string_view> names = profile_names();
  const File& file = find_file(names[parse_choice("library", name, names)]);
  Profile profile{std::string(file.name)};
  FileReader(profile, file, /*is_users=*/false).read();
  return profile;
}

Profile parse_profile(std::string_view file, std::string_view text) {
  Profile profile{.file = std::string(file)};
  FileReader(profile, {file, text}, /*is_users=*/true).read();
  if (profile.name.empty()) {
    throw InputError("{} must include one of {}", file, fmt::join(profile_names(), ", "));
  }
  return profile;
}

Profile load_profile(std::string_view name, const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / name;
  std::error_code absent;
  const std::vector<std::string_view> names = profile_names();
  const bool is_file = lower_case(name).ends_with(".toml") || name.find('/') != std::string::npos ||
                       (std::ranges::count(names, name) == 0 && is_regular_file(path, absent));
  if (!is_file) return built_in_profile(name);
  return parse_profile(path.string(), read_text_file(path, max_file_bytes));
}

}  // namespace shmsim
