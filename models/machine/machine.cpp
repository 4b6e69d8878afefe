#include "shmsim/models/machine/machine.hpp"

#include <algorithm>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine_file.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_file_bytes = 16 * mib;

const std::map<std::string_view, std::string_view>& presets() {
  static const std::map<std::string_view, std::string_view> files{
#include "presets.inc"
  };
  return files;
}

/// Strips surrounding quotes. A shell removes them from an argument, but a scenario file keeps
/// them.
std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

Machine::Machine(std::string name, TopologyText topology, std::string description)
    : name_(std::move(name)),
      description_(std::move(description)),
      topology_text_(std::move(topology)),
      topology_(parse_topology(topology_text_)) {}

double Machine::value(const ParameterField& field) const {
  return field.get(parameters_);
}

ParameterOrigin Machine::origin(const ParameterField& field) const {
  const auto found = origins_.find(field.name);
  return found == origins_.end() ? ParameterOrigin::assumed : found->second;
}

void Machine::set(const ParameterField& field, double value, ParameterOrigin origin) {
  blaming(field.name, [&] { field.check(value); });
  field.set(parameters_, value);
  origins_[field.name] = origin;
}

bool Machine::has(ParameterOrigin origin) const {
  return std::ranges::any_of(origins_, [&](const auto& entry) { return entry.second == origin; });
}

bool Machine::calibrated() const {
  return std::ranges::any_of(observed_errors_,
                             [&](const ObservedError& seen) { return is_current(seen); });
}

std::string_view Machine::calibration() const {
  if (calibrated()) return "calibrated";
  const bool described = has(ParameterOrigin::measured) || has(ParameterOrigin::fitted) ||
                         has(ParameterOrigin::estimated);
  return described ? "estimated" : "uncalibrated";
}

std::string Machine::origins_summary() const {
  std::string text;
  for (const std::string_view name : origin_names) {
    const auto count = std::ranges::count(parameter_fields(), name, [&](const auto& field) {
      return name_of(origin(field), origin_names);
    });
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, name);
  }
  return text;
}

FittedOverheads Machine::overheads(const std::string& library) const {
  const auto found = overheads_.find(library);
  return found == overheads_.end() ? FittedOverheads() : found->second;
}

void Machine::set_overhead(const std::string& library, const std::string& key, double cycles) {
  if (cycles < 0) throw InputError("{} cannot be negative", key);
  overheads_[library][key] = cycles;
}

// Machine files store this hash. Changing the text that is hashed makes every stored error stale.
std::string Machine::model_digest(const std::string& library) const {
  std::string text;
  for (const auto& [at, os_index] : topology_.threads) {
    text += fmt::format("{} {} {} {};", at.core, at.l3, at.numa, at.socket);
  }
  for (const auto& [l1_bytes, l2_bytes] : topology_.cores) {
    text += fmt::format("{} {};", l1_bytes, l2_bytes);
  }
  for (const std::size_t bytes : topology_.l3_bytes) text += fmt::format("{};", bytes);
  for (const ParameterField& field : parameter_fields()) {
    text += fmt::format("{}={};", field.name, value(field));
  }
  for (const auto& [key, cycles] : overheads(library)) text += fmt::format("{}={};", key, cycles);
  return digest(text);
}

bool Machine::is_current(const ObservedError& seen) const {
  return seen.scope && seen.scope->model == model_digest(seen.library);
}

Machine load_machine(std::string_view name, const std::filesystem::path& directory) {
  constexpr std::string_view synthetic = "synthetic:";
  const std::string lowered = lower_case(name);
  if (lowered == "host") return {"host", describe_host()};
  if (const auto preset = presets().find(lowered); preset != presets().end()) {
    return parse_machine_file(preset->second, preset->first);
  }
  if (lowered.starts_with(synthetic)) {
    const std::string description(unquoted(trim(name.substr(synthetic.size()))));
    return {std::string(name), {TopologyText::Language::synthetic, description}};
  }

  const std::filesystem::path path = directory / name;
  if (lowered.ends_with(".toml")) {
    return parse_machine_file(read_text_file(path, max_file_bytes), path.string());
  }
  if (lowered.ends_with(".xml")) {
    const TopologyText xml{TopologyText::Language::xml, read_text_file(path, max_file_bytes)};
    return blaming(path.string(), [&] { return Machine(path.stem().string(), xml); });
  }
  std::vector<std::string_view> choices = preset_names();
  choices.insert(choices.end(), {"host", "FILE.toml", "FILE.xml", "synthetic:DESCRIPTION"});
  refuse_unknown("machine", name, choices);
}

std::vector<std::string_view> preset_names() {
  return names_of(presets(), [](const auto& preset) { return preset.first; });
}

const ParameterField* find_parameter(std::string_view name) {
  return find_named(parameter_fields(), name);
}

std::vector<std::string_view> parameter_names() {
  return names_of(parameter_fields(), &ParameterField::name);
}

}  // namespace shmsim
