#include "command.hpp"

#include <algorithm>

namespace shmsim::cli {

std::span<const Command> commands() {
  static const std::vector<Command> table{
      simulate_command(), run_command(),    explain_command(), calibrate_command(),
      validate_command(), check_command(),  place_command(),   tune_command(),
      record_command(),   replay_command(), list_command(),    doctor_command()};
  return table;
}

std::vector<Option> Command::options() const {
  std::vector<Option> all = own_options;
  for (const std::string_view key : keys) {
    Option& option = all.emplace_back(option_for(find_key(key)));
    if (std::ranges::count(own_defaults, key) > 0) option.preset = {};
  }
  const bool runs_another = argument.kind == Argument::Kind::command_line;
  if (!runs_another) {
    all.push_back({.name = "plugin",
                   .value_name = "FILE",
                   .help = "Compile this C++ file, and add its algorithms; repeatable",
                   .is_repeatable = true});
  }
  all.push_back({"output", runs_another ? "DIR" : "FILE", std::string(output_help)});
  return all;
}

Option option_for(const Key& key) {
  return {.name = key.name,
          .value_name = key.value_name,
          .help = key.help,
          .preset = key.preset,
          .is_repeatable = true};
}

Words keys_without(const Words& unwanted) {
  Words kept = key_names();
  for (const std::string_view key : unwanted) std::erase(kept, key);
  return kept;
}

}  // namespace shmsim::cli
