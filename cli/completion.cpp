#include "completion.hpp"

#include <algorithm>
#include <set>

#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/list/listings.hpp"

namespace shmsim::cli {
namespace {

using Candidates = std::set<std::string>;

/// A key whose values are in a column of `shmsim list`.
struct Listed {
  std::string_view key;
  std::string_view listing;
  std::size_t column = 0;
  std::string_view narrowed_by;
};

constexpr std::array<Listed, 8> listed{{{"machine", "machines"},
                                        {"library", "libraries"},
                                        {"algorithm", "algorithms", 1, "op"},
                                        {"network", "networks"},
                                        {"placement", "placements"},
                                        {"set", "settings", 0, "library"},
                                        {"set", "parameters"},
                                        {"set", "network-parameters"}}};

/// The value that was typed for the option `key`, or an empty string.
std::string value_typed_for(std::string_view key, const Words& typed) {
  const std::string name = fmt::format("--{}", key);
  for (std::size_t at = 0; at + 1 < typed.size(); ++at) {
    if (typed[at] == name) return std::string(typed[at + 1]);
    if (typed[at].starts_with(name + '=')) return std::string(typed[at].substr(name.size() + 1));
  }
  return {};
}

void add_listed(const Listed& source, const Words& typed, Candidates& values) try {
  Scenario scenario;
  scenario.set_option("format", {"csv"});  // A table would have extra rows for parameters.
  if (const std::string value = value_typed_for(source.narrowed_by, typed); !value.empty()) {
    scenario.set_option(source.narrowed_by, {value});
  }
  for (const auto& row : listing(source.listing, scenario, built_in_registry()).rows) {
    std::string value = text_of(row[source.column]);
    if (value.find(':') != std::string::npos) value.erase(value.find(':') + 1);
    values.insert(source.key == "set" ? value + '=' : value);
  }
} catch (const InputError&) {
  return;  // The other option's value is bad, which the command will report when it runs.
}

/// Completions for the last item of a list, each prefixed with the text before that item.
Candidates values_of(const Option& option, const Words& typed, std::string_view before) {
  const Words fixed = option.name == "algorithm" ? Words{"auto", "all"} : option.choices;
  Candidates values(fixed.begin(), fixed.end());
  for (const Listed& source : listed) {
    if (source.key == option.name) add_listed(source, typed, values);
  }
  if (const std::size_t comma = typed.back().rfind(','); comma != std::string_view::npos) {
    if (option.name == "set") return {};
    before = typed.back().substr(0, comma + 1);
  }
  Candidates words;
  for (const std::string& value : values) words.insert(std::string(before) + value);
  return words;
}

Candidates names_with_help(const std::vector<Option>& options) {
  Candidates names{"--help"};
  for (const Option& option : options) names.insert(fmt::format("--{}", option.name));
  return names;
}

Candidates candidates_for(const Command& command, const Words& typed) {
  if (std::find(typed.begin(), typed.end() - 1, "--") != typed.end() - 1) return {};
  const std::string_view word = typed.back();
  const std::string_view previous = typed[typed.size() - 2];
  const std::vector<Option> options = command.options();
  for (const Option& option : options) {
    if (option.value_name.empty()) continue;
    const std::string name = fmt::format("--{}", option.name);
    if (previous == name) return values_of(option, typed, "");
    if (word.starts_with(name + '=')) return values_of(option, typed, name + '=');
  }
  if (word.starts_with('-')) return names_with_help(options);
  if (previous == "-o") return {};
  return {command.argument.choices.begin(), command.argument.choices.end()};
}

Candidates candidates_for(const Words& typed) {
  if (typed.size() > 1) {
    const auto command = std::ranges::find(commands(), typed.front(), &Command::name);
    return command == commands().end() ? Candidates() : candidates_for(*command, typed);
  }
  if (typed.back().starts_with('-')) return names_with_help(program_options);
  const Words names = names_of(commands(), &Command::name);
  return {names.begin(), names.end()};
}

}  // namespace

std::string completions_of(const Words& typed) {
  std::string lines;
  for (const std::string& candidate : candidates_for(typed)) {
    if (candidate.starts_with(typed.back())) lines += candidate + '\n';
  }
  return lines;
}

}  // namespace shmsim::cli
