#include "shmsim/tools/calibrate/unknowns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr double max_overhead_cycles = 1e5;

/// The prior standard deviation of a logarithm around what a relative implies. It is a factor
/// of 1.3.
constexpr double relative_deviation = 0.28;
/// The same for a dimensionless factor, which a faster part or a wider link does not change.
constexpr double factor_deviation = 0.15;
/// The same for a figure of the data sheet, and for a machine whose relative is the same chip.
constexpr double known_deviation = 0.12;
/// The same for an estimate that a machine states in place of its relative's value.
constexpr double stated_deviation = 0.25;
/// The same for the speed of a core that the relative has too.
constexpr double same_core_deviation = 0.03;
/// The owner of a dimensionless factor's common value.
constexpr std::string_view all_machines = "all";

/// Sizes and switches are known, or else a fit could not find them by small steps.
bool is_fitted(const ParameterField& field) {
  const bool is_switch = field.name == "write_allocate" || field.name == "cma_cached_share";
  const bool is_timed_directly =
      &field == &clock_field() || field.name == "aliased_copy_ps_per_byte";
  return !is_timed_directly && !field.name.ends_with("_kib") && !is_switch;
}

bool is_factor(std::string_view key) {
  return key.ends_with("_share") || key.ends_with("_factor") || key.ends_with("_latencies");
}

}  // namespace

Library CandidateModel::tuned(Library library) const {
  if (const auto found = overheads.find(library.name()); found != overheads.end()) {
    for (const auto& [key, cycles] : found->second) {
      if (!library.profile().machine_settings.contains(key)) library.change(key, cycles);
    }
  }
  return library;
}

Unknowns::Unknowns(std::vector<Machine> bases, const std::vector<const Library*>& libraries,
                   OverheadStore store)
    : bases_(std::move(bases)), store_(store) {
  for (std::size_t machine = 0; machine < bases_.size(); ++machine) add_parameters(machine);
  if (bases_.size() > 1) {
    for (std::size_t machine = 0; machine < bases_.size(); ++machine) tie_to_relative(machine);
    add_common_factors();
  }
  std::map<std::string, const Library*> by_name;
  for (const Library* library : libraries) by_name.try_emplace(library->name(), library);
  for (const auto& [name, library] : by_name) add_overheads(*library);
  pin([](const Unknown& unknown) { return unknown.base <= 0; });
}

void Unknowns::add_parameters(std::size_t machine) {
  const Machine& base = bases_[machine];
  const std::string owner = bases_.size() > 1 ? base.name() : "";
  for (const ParameterField& field : parameter_fields()) {
    if (!is_fitted(field)) continue;
    const double value = base.value(field);
    all_.push_back({std::string(field.name),
                    owner,
                    machine,
                    {},
                    value,
                    value,
                    field.range.min,
                    field.range.max});
    if (base.data_sheet().contains(field.name)) all_.back().deviation = known_deviation;
  }
}

void Unknowns::add_overheads(const Library& library) {
  const bool is_for_profiles = store_ == OverheadStore::profiles;
  const auto& estimates = library.profile().overhead_estimates;
  for (const std::string_view key : overhead_keys()) {
    const auto estimate = estimates.find(key);
    if (is_for_profiles && estimate == estimates.end()) continue;
    const bool is_shared = (is_for_profiles || bases_.size() > 1) && estimate != estimates.end();
    const std::string& owner = is_shared ? estimate->second.file : library.name();
    if (const auto known = find(owner, key)) {
      all_[*known].libraries.push_back(library.name());
      continue;
    }
    const double present = library.value_of(key);
    const double base = is_for_profiles ? estimate->second.cycles : present;
    all_.push_back(
        {std::string(key), owner, {}, {library.name()}, base, present, 0, max_overhead_cycles});
  }
}

// A parameter that was derived from a relative follows the relative's, and so does a dimensionless
// factor. Without a relative in the fit, the factors follow a common value.
void Unknowns::tie_to_relative(std::size_t machine) {
  const Machine& base = bases_[machine];
  const bool is_preset =
      base.relative() != base.name() && std::ranges::count(preset_names(), base.relative()) > 0;
  const Machine relative = is_preset ? load_machine(base.relative()) : base;
  const bool is_same_chip = is_preset && base.topology_text() == relative.topology_text();
  Machine derived = base;
  derived.derive_from(relative);
  for (Unknown& unknown : all_) {
    if (unknown.machine != machine) continue;
    const ParameterField& field = *find_parameter(unknown.key);
    if (is_factor(unknown.key)) {
      const std::string owner(relative_of(machine) ? base.relative() : all_machines);
      unknown.tie = {owner, unknown.base};
      unknown.deviation = factor_deviation;
    } else if (is_same_chip && field.name == "relative_ipc") {
      unknown.tie = {relative.name(), unknown.base};
      unknown.deviation = same_core_deviation;
    } else if (is_preset && !base.data_sheet().contains(field.name)) {
      const bool is_derived = derived.value(field) == unknown.base;
      if (is_derived) unknown.tie = {relative.name(), relative.value(field)};
      unknown.deviation = is_derived ? relative_deviation : stated_deviation;
      if (is_same_chip) unknown.deviation = known_deviation;
    }
  }
}

void Unknowns::add_common_factors() {
  for (const ParameterField& field : parameter_fields()) {
    if (!is_factor(field.name)) continue;
    const double usual = field.get(MachineParameters());
    all_.push_back({std::string(field.name),
                    std::string(all_machines),
                    {},
                    {},
                    usual,
                    usual,
                    field.range.min,
                    field.range.max});
  }
}

std::optional<std::size_t> Unknowns::find(std::string_view owner, std::string_view key) const {
  const auto found = std::ranges::find_if(
      all_, [&](const Unknown& unknown) { return unknown.key == key && unknown.owner == owner; });
  if (found == all_.end()) return std::nullopt;
  return found - all_.begin();
}

std::optional<std::size_t> Unknowns::relative_of(std::size_t machine) const {
  const auto found = std::ranges::find(bases_, bases_[machine].relative(), &Machine::name);
  if (found == bases_.end() || &*found == &bases_[machine]) return std::nullopt;
  return found - bases_.begin();
}

std::vector<std::size_t> Unknowns::affecting(std::size_t machine,
                                             const std::string& library) const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < size(); ++index) {
    const Unknown& unknown = all_[index];
    if (unknown.machine == machine || std::ranges::count(unknown.libraries, library) > 0) {
      indices.push_back(index);
    }
  }
  return indices;
}

Values Unknowns::base_values() const {
  Values values(size());
  std::ranges::transform(all_, values.begin(), &Unknown::base);
  return values;
}

Values Unknowns::values_in(std::span<const Machine> earlier) const {
  Values values;
  for (const Unknown& unknown : all_) {
    double& value = values.emplace_back(unknown.present);
    for (const Machine& machine : earlier) {
      double there = 0;
      if (!unknown.libraries.empty()) {
        there = machine.overheads(unknown.libraries.front())[unknown.key];
      } else if (unknown.machine && bases_[*unknown.machine].name() == machine.name()) {
        there = machine.value(*find_parameter(unknown.key));
      }
      if (there > 0) value = there;
    }
  }
  return values;
}

CandidateModel Unknowns::candidate(const Values& values, std::size_t machine) const {
  CandidateModel candidate{bases_[machine].parameters()};
  for (std::size_t index = 0; index < size(); ++index) {
    const Unknown& unknown = all_[index];
    if (unknown.machine == machine) {
      find_parameter(unknown.key)->set(candidate.parameters, values[index]);
    }
    for (const std::string& library : unknown.libraries) {
      candidate.overheads[library][unknown.key] = values[index];
    }
  }
  return candidate;
}

std::vector<CandidateModel> Unknowns::candidates(const Values& values) const {
  std::vector<CandidateModel> all;
  all.reserve(bases_.size());
  for (std::size_t at = 0; at < bases_.size(); ++at) all.push_back(candidate(values, at));
  return all;
}

std::vector<FitVariable> Unknowns::variables(const Values& values) const {
  std::vector<FitVariable> variables(size());
  for (std::size_t index = 0; index < size(); ++index) {
    const Unknown& unknown = all_[index];
    FitVariable& variable = variables[index];
    variable.from_centre = std::log(values[index] / unknown.base);
    variable.deviation = unknown.deviation;
    variable.least_step = std::log(unknown.min / values[index]);
    variable.most_step = std::log(unknown.max / values[index]);
    if (!unknown.tie || unknown.tie->value <= 0) continue;
    variable.tied_to = find(unknown.tie->owner, unknown.key);
    if (!variable.tied_to) continue;
    variable.from_centre -= std::log(values[*variable.tied_to] / unknown.tie->value);
  }
  return variables;
}

Values Unknowns::after(Values values, std::span<const double> step) const {
  for (std::size_t index = 0; index < size(); ++index) {
    const Unknown& unknown = all_[index];
    const double value = rounded_for_display(values[index] * std::exp(step[index]));
    const bool is_base = value == rounded_for_display(unknown.base);
    values[index] = is_base ? unknown.base : std::clamp(value, unknown.min, unknown.max);
  }
  return values;
}

Machine Unknowns::machine(const Values& values, const Origins& origins, std::size_t machine) const {
  Machine fitted = bases_[machine];
  fitted.set_observed_errors({});
  for (std::size_t index = 0; index < size(); ++index) {
    if (!origins[index]) continue;
    const Unknown& unknown = all_[index];
    if (unknown.machine == machine) {
      fitted.set(*find_parameter(unknown.key), values[index], *origins[index]);
    }
    if (store_ == OverheadStore::profiles) continue;
    for (const std::string& library : unknown.libraries) {
      fitted.set_overhead(library, unknown.key, values[index]);
    }
  }
  return fitted;
}

OverheadTables Unknowns::overhead_tables(const Values& values, const Origins& origins) const {
  OverheadTables tables = fitted_overhead_tables();
  for (std::size_t index = 0; index < size(); ++index) {
    const Unknown& unknown = all_[index];
    if (unknown.libraries.empty()) continue;
    tables[unknown.owner].erase(unknown.key);
    if (origins[index]) tables[unknown.owner][unknown.key] = values[index];
  }
  return tables;
}

double rounded_for_display(double value) {
  return parse_number(fmt::format("{:.4g}", value));
}

const ParameterField& clock_field() {
  return *find_parameter("clock_ghz");
}

}  // namespace shmsim
