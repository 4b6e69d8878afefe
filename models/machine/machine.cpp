#include "shmsim/models/machine/machine.hpp"

#include <algorithm>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/relatives.hpp"
#include "shmsim/models/machine/scaling.hpp"

namespace shmsim {
namespace {

/// Keeps the figures that the scaling took to be the relative's, for machines that are derived
/// from this one in turn. A figure that is also a parameter is kept as that.
void inherit_figures(DataSheet& sheet, const DataSheet& relatives) {
  for (const auto& figure : relatives) {
    if (find_parameter(figure.first) == nullptr) sheet.insert(figure);
  }
}

}  // namespace

Machine::Machine(std::string name, TopologyText topology, std::string description,
                 DataSheet data_sheet)
    : name_(std::move(name)),
      description_(std::move(description)),
      topology_text_(std::move(topology)),
      topology_(parse_topology(topology_text_)),
      data_sheet_(std::move(data_sheet)) {
  start_from(typical_parameters(topology_, data_sheet_));
}

void Machine::start_from(const MachineParameters& parameters) {
  parameters_ = parameters;
  origins_.clear();
  overheads_.clear();
  settings_.clear();
  observed_errors_.clear();
  for (const ParameterField& field : parameter_fields()) {
    if (data_sheet_.contains(field.name)) origins_[field.name] = ParameterOrigin::estimated;
  }
}

void Machine::describe(std::string description, std::string evidence) {
  description_ = std::move(description);
  stated_evidence_ = std::move(evidence);
}

void Machine::change_topology(const TopologyField& field, std::size_t value) {
  field.set(topology_, static_cast<double>(value));
  topology_settings_[field.name] = value;
}

void Machine::derive_from(const Machine& relative) {
  start_from(scaled_parameters(relative, topology_, data_sheet_));
  inherit_figures(data_sheet_, relative.data_sheet());
  tables_ = relative.tables_;
  // A bare topology has no values of its own, and only passes on those of its relative.
  relative_ = relative.origins_.empty() ? relative.relative_ : relative.name();
  for (const auto& [name, origin] : relative.origins_) {
    if (origin != ParameterOrigin::assumed) origins_[name] = ParameterOrigin::estimated;
  }
  for (const std::string& note : relative.notes()) add_note(note);
}

void Machine::derive_from_nearest_relative() {
  const std::string_view nearest = nearest_relative(topology_.processor);
  if (nearest.empty()) return;
  const Machine relative = load_machine(nearest);
  start_from(scaled_parameters(relative, topology_, data_sheet_));
  inherit_figures(data_sheet_, relative.data_sheet());
  tables_ = relative.tables_;
  relative_ = nearest;
}

bool Machine::has_own_fit() const {
  return has(ParameterOrigin::measured) || has(ParameterOrigin::fitted);
}

std::string Machine::evidence() const {
  const std::string start = relative_.empty() ? "a typical server" : relative_;
  const std::string basis =
      has_own_fit() ? "fitted to its own timings" : "not measured: scaled from " + start;
  return stated_evidence_.empty() ? basis : fmt::format("{}; {}", basis, stated_evidence_);
}

void Machine::add_note(const std::string& note) {
  if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
}

double Machine::value(const ParameterField& field) const {
  return field.get(parameters_);
}

ParameterOrigin Machine::origin(const ParameterField& field) const {
  const auto found = origins_.find(field.name);
  return found == origins_.end() ? ParameterOrigin::assumed : found->second;
}

void Machine::set(const ParameterField& field, double value, ParameterOrigin origin) {
  blaming(field.name, [&] { check_parameter(field, value); });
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
  return has_own_fit() || has(ParameterOrigin::estimated) ? "estimated" : "uncalibrated";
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

LibrarySettings Machine::settings(const std::string& library) const {
  const auto found = settings_.find(library);
  return found == settings_.end() ? LibrarySettings() : found->second;
}

void Machine::configure(const std::string& library, LibrarySettings settings) {
  settings_[library] = std::move(settings);
}

// Machine files store this hash. Changing the text that is hashed makes every stored error stale.
std::string Machine::model_digest(const std::string& library) const {
  std::string text;
  for (const auto& [at, os_index] : topology_.threads) {
    text += fmt::format("{} {} {} {};", at.core, at.l3, at.numa, at.socket);
  }
  for (const auto& [l1_bytes, l2_bytes, is_efficiency_core] : topology_.cores) {
    text += fmt::format("{} {} {};", l1_bytes, l2_bytes, is_efficiency_core);
  }
  for (const std::size_t bytes : topology_.l3_bytes) text += fmt::format("{};", bytes);
  for (const ParameterField& field : parameter_fields()) {
    // A parameter that a later release adds is 0 in older files, whose errors then still hold.
    if (value(field) != 0) text += fmt::format("{}={};", field.name, value(field));
  }
  for (const auto& [key, cycles] : overheads(library)) text += fmt::format("{}={};", key, cycles);
  for (const auto& [key, value] : settings(library)) text += fmt::format("{}={};", key, value);
  return digest(text);
}

bool Machine::is_current(const ObservedError& seen) const {
  return seen.error.range && seen.model == model_digest(seen.library);
}

const ParameterField* find_parameter(std::string_view name) {
  return find_named(parameter_fields(), name);
}

std::vector<std::string_view> parameter_names() {
  return names_of(parameter_fields(), &ParameterField::name);
}

}  // namespace shmsim
