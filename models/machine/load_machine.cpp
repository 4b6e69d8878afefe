// Finds the machine that a name stands for, and the machines that its file names in turn.
#include <algorithm>
#include <climits>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/machine_file.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = 16 * mib;
constexpr std::size_t max_nested_files = 8;

const std::map<std::string_view, std::string_view>& presets() {
  static const std::map<std::string_view, std::string_view> files{
#include "presets.inc"
  };
  return files;
}

/// Several presets have the same relatives, so each is read only once.
const Machine& load_preset(std::string_view name, std::string_view text) {
  static std::map<std::string_view, Machine> loaded;
  if (!loaded.contains(name)) {
    loaded.emplace(name, parse_machine_file(text, name))
        .first->second.set_tables(preset_tables(name));
  }
  return loaded.at(name);
}

/// Strips surrounding quotes. A shell removes them from an argument, but a scenario file keeps
/// them.
std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

Machine of_topology_alone(std::string name, TopologyText topology) {
  Machine machine(std::move(name), std::move(topology));
  machine.derive_from_nearest_relative();
  return machine;
}

/// `outer` holds the files that are being read, each of which names the next.
Machine load_nested(std::string_view name, const fs::path& directory, std::vector<fs::path> outer);

Machine load_machine_file(const fs::path& path, std::vector<fs::path> outer) {
  const std::string text = read_text_file(path, max_file_bytes);
  const auto is_this_file = [&](const fs::path& other) {
    std::error_code error;
    return equivalent(other, path, error);
  };
  if (std::ranges::any_of(outer, is_this_file)) {
    throw InputError("{} is derived from itself", path.string());
  }
  if (outer.size() == max_nested_files) {
    throw InputError("more than {} machine files are derived from each other", max_nested_files);
  }
  outer.push_back(path);
  return parse_machine_file(text, path.string(), [&](std::string_view name) {
    return load_nested(name, path.parent_path(), outer);
  });
}

Machine load_nested(std::string_view name, const fs::path& directory, std::vector<fs::path> outer) {
  constexpr std::string_view synthetic = "synthetic:";
  const std::string lowered = lower_case(name);
  if (lowered == "host") return of_topology_alone("host", describe_host());
  if (const auto preset = presets().find(lowered); preset != presets().end()) {
    return load_preset(preset->first, preset->second);
  }
  if (lowered.starts_with(synthetic)) {
    const std::string description(unquoted(trim(name.substr(synthetic.size()))));
    return {std::string(name), {TopologyText::Language::synthetic, description}};
  }

  const fs::path path = directory / name;
  if (lowered.ends_with(".toml")) return load_machine_file(path, std::move(outer));
  if (lowered.ends_with(".xml")) {
    const TopologyText xml{TopologyText::Language::xml, read_text_file(path, max_file_bytes)};
    return blaming(path.string(), [&] { return of_topology_alone(path.stem().string(), xml); });
  }
  std::vector<std::string_view> choices = preset_names();
  choices.insert(choices.end(), {"host", "FILE.toml", "FILE.xml", "synthetic:DESCRIPTION"});
  refuse_unknown("machine", name, choices);
}

}  // namespace

Machine load_machine(std::string_view name, const fs::path& directory) {
  return load_nested(name, directory, {});
}

// They have files of their own, since a refit writes the presets anew.
DecisionTables preset_tables(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "preset_tables.inc"
  };
  if (!presets().contains(name)) return {};
  if (!files.contains(name)) {
    const std::vector<TomlEntry> entries = parse_toml(presets().at(name), name, INT_MAX);
    const auto relative = std::ranges::find(entries, "relative", &TomlEntry::key);
    return relative == entries.end() ? DecisionTables{} : preset_tables(relative->value());
  }
  DecisionTables tables{std::string(name)};
  for (const TomlEntry& entry : parse_toml(files.at(name), name, 1)) {
    tables.rules[entry.key] = entry.value();
  }
  return tables;
}

std::vector<std::string_view> preset_names() {
  return names_of(presets(), [](const auto& preset) { return preset.first; });
}

}  // namespace shmsim
