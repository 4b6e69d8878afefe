#include "command.hpp"

#include <algorithm>

#include <fmt/ranges.h>

namespace shmsim::cli {

std::span<const Command> commands() {
  static const std::vector<Command> table{
      simulate_command(), run_command(),    explain_command(), calibrate_command(),
      validate_command(), check_command(),  place_command(),   tune_command(),
      derive_command(),   deploy_command(), record_command(),  replay_command(),
      list_command(),     doctor_command()};
  return table;
}

std::vector<Option> Command::options() const {
  std::vector<Option> all = own_options;
  for (const std::string_view key : keys) {
    Option& option = all.emplace_back(option_for(find_key(key)));
    if (std::ranges::count(own_defaults, key) > 0) option.default_value = {};
  }
  const bool runs_another = argument.kind == Argument::Kind::command_line;
  if (!runs_another) {
    all.push_back({.name = "plugin",
                   .value_name = "FILE",
                   .help = "Compile this C++ file, and add its algorithms and queues; repeatable",
                   .is_repeatable = true});
  }
  all.push_back({"output", runs_another ? "DIR" : "FILE", std::string(output_help)});
  return all;
}

Option option_for(const Key& key) {
  const Words choices = key.word_list();
  return {.name = key.name,
          .value_name = key.value_name,
          .help = choices.empty() ? std::string(key.help)
                                  : fmt::format("{}: {}", key.help, fmt::join(choices, ", ")),
          .choices = choices,
          .default_value = key.preset,
          .is_repeatable = true};
}

Words keys_without(const Words& unwanted) {
  Words kept = key_names();
  for (const std::string_view key : unwanted) std::erase(kept, key);
  return kept;
}

}  // namespace shmsim::cli
