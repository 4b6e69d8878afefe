#include "shmsim/algorithms/profiles/profile.hpp"

#include <algorithm>
#include <functional>
#include <initializer_list>

#include <toml++/toml.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr std::int64_t format_version = 1;

struct File {
  std::string_view name;
  std::string_view text;
};

const std::initializer_list<File> profile_files{
#include "profiles.inc"
};

/// What several profiles have in common.
const std::initializer_list<File> part_files{
#include "profile_parts.inc"
};

const File& find_file(std::string_view name) {
  for (const auto& files : {profile_files, part_files}) {
    const File* found = std::ranges::find(files, name, &File::name);
    if (found != files.end()) return *found;
  }
  throw InputError("there is no profile or part named '{}'", name);
}

std::string text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* on = node.as_boolean()) return on->get() ? "1" : "0";
  if (node.is_number()) return fmt::format("{}", node.value_or(0.0));
  throw InputError("expected a text, a number, true or false");
}

/// One text counts as a list of one.
std::vector<std::string> texts_of(const toml::node& node) {
  if (!node.is_array()) return {text_of(node)};
  std::vector<std::string> texts;
  for (const toml::node& element : *node.as_array()) texts.push_back(text_of(element));
  return texts;
}

using EntryReader = std::function<void(std::string_view key, const toml::node& value)>;

void for_each_entry(const toml::node& node, const EntryReader& read) {
  if (!node.is_table()) throw InputError("expected a table");
  for (const auto& entry : *node.as_table()) {
    blaming(entry.first.str(), [&] { read(entry.first.str(), entry.second); });
  }
}

void read_into(Profile::Dictionary& dictionary, const toml::node& node) {
  for_each_entry(node, [&](std::string_view key, const toml::node& value) {
    dictionary[std::string(key)] = text_of(value);
  });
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

Variable read_variable(const toml::node& node) {
  Variable variable;
  for_each_entry(node, [&](std::string_view key, const toml::node& value) {
    if (key == "help") {
      variable.help = text_of(value);
    } else if (key == "sets") {
      for (const std::string& target : texts_of(value))
        variable.sets.push_back(parse_target(target));
    } else if (key == "default") {
      variable.preset = text_of(value);
      variable.is_switch = value.is_boolean();
    } else if (key == "words" || key == "numbered") {
      for (const std::string& word : texts_of(value)) variable.words.push_back(parse_word(word));
      variable.numbered = key == "numbered";

    } else if (key == "needs") {
      variable.needs = text_of(value);
    } else {
      refuse_unknown("key", key, {"help", "sets", "default", "words", "numbered", "needs"});
    }
  });
  return variable;
}

void read_section(Profile& profile, std::string_view section, const toml::node& node) {
  if (section == "summary") {
    profile.summary = text_of(node);
  } else if (section == "extrapolated") {
    profile.extrapolated = texts_of(node);
  } else if (section == "settings") {
    read_into(profile.settings, node);
  } else if (section == "prefixes") {
    read_into(profile.prefixes, node);
  } else if (section == "mistakes") {
    read_into(profile.mistakes, node);
  } else if (section == "tables" || section == "between_nodes") {
    Profile::Tables& tables = section == "tables" ? profile.tables : profile.between_nodes;
    for_each_entry(node, [&](std::string_view collective, const toml::node& rules) {
      tables[parse_enum<std::size_t>("collective", collective, collective_names)] = text_of(rules);
    });
  } else if (section == "variables") {
    for_each_entry(node, [&](std::string_view name, const toml::node& variable) {
      profile.variables[std::string(name)] = read_variable(variable);
    });
  } else if (section != "version" && section != "include") {
    refuse_unknown("key", section,
                   {"version", "include", "summary", "extrapolated", "settings", "tables",
                    "between_nodes", "variables", "prefixes", "mistakes"});
  }
}

toml::table parse_toml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("line {}: {}", error.source().begin.line, error.description());
  }
}

/// What a file says replaces what its includes said, entry by entry.
void read_file(Profile& profile, const File& file) {
  blaming(fmt::format("profile {}", file.name), [&] {
    const toml::table document = parse_toml(file.text);
    if (document["version"].value<std::int64_t>() != format_version) {
      throw InputError("it must say version = {}", format_version);
    }
    if (const toml::node* includes = document.get("include")) {
      for (const std::string& name : texts_of(*includes)) {
        read_file(profile, find_file(name));
        if (std::ranges::count(profile_files, name, &File::name) > 0) profile.base = name;
      }
    }
    for_each_entry(document, [&](std::string_view section, const toml::node& node) {
      read_section(profile, section, node);
    });
  });
}

}  // namespace

std::vector<std::string_view> profile_names() {
  auto names = names_of(profile_files, &File::name);
  std::ranges::sort(names, {}, [](auto name) { return std::pair(name != "shmsim", name); });
  return names;
}

Profile built_in_profile(std::string_view name) {
  const std::vector<std::string_view> names = profile_names();
  const File& file = find_file(names[parse_choice("library", name, names)]);
  return parse_profile(file.name, file.text);
}

Profile parse_profile(std::string_view name, std::string_view text) {
  Profile profile{std::string(name)};
  read_file(profile, {name, text});
  return profile;
}

}  // namespace shmsim
