#include "misplaced_files.hpp"

#include "file_kinds.hpp"

namespace shmsim::cli {
namespace {

/// A value that may name a file.
struct GivenFile {
  std::string option;
  std::string name;
  std::filesystem::path directory;
};

GivenFile file_in(std::string_view key, const InputValue& value) {
  if (key == "set") {
    Setting setting = setting_of(value);  // Its path already includes the directory.
    return {std::move(setting.key), std::move(setting.value)};
  }
  const std::filesystem::path& directory = value.source->directory;
  if (key != "placement") return {std::string(key), value.text, directory};
  // A rankfile is in the wrong place too if it lacks its prefix.
  constexpr std::string_view prefix = "file:";
  if (!value.text.starts_with(prefix)) return {std::string(as_name), value.text, directory};
  const std::string path = value.text.substr(prefix.size());
  return {std::string(key), path.substr(0, path.rfind(":pe=")), directory};
}

std::vector<GivenFile> files_given(const CommandLine& line, const Scenario& scenario) {
  std::vector<GivenFile> files;
  if (!line.arguments.empty()) {
    const Argument& argument = line.command->argument;
    const bool takes_recording =
        argument.name == as_recording ||
        (argument.kind == Argument::Kind::workload && is_recording(line.arguments.front()));
    files.push_back(
        {std::string(takes_recording ? as_recording : as_scenario), line.arguments.front()});
  }
  for (const Option& option : line.command->options()) {
    const auto given = line.options.find(option.name);
    if (given == line.options.end() || find_named(keys(), option.name) != nullptr) continue;
    for (const std::string& value : given->second)
      files.push_back({std::string(option.name), value});
  }
  scenario.for_each_value(
      [&](std::string_view key, const InputValue& value) { files.push_back(file_in(key, value)); });
  return files;
}

}  // namespace

std::string advice_on_misplaced_file(const CommandLine& line, const Scenario& scenario,
                                     std::string_view error) {
  if (line.command->argument.kind == Argument::Kind::command_line) return {};
  for (const auto& [option, name, directory] : files_given(line, scenario)) {
    if (name.empty() || error.find(name) == std::string_view::npos) continue;
    if (std::string advice = advice_on_file(directory / name, option); !advice.empty())
      return advice;
  }
  return {};
}

}  // namespace shmsim::cli
