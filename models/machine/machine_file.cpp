#include "shmsim/models/machine/machine_file.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/models/machine/error_tables.hpp"
#include "shmsim/models/machine/former_parameters.hpp"

namespace shmsim {
namespace {

constexpr int version = 2;
constexpr std::string_view topology_table = "topology";
constexpr std::string_view data_sheet_table = "data_sheet";
constexpr std::string_view rules_table = "tables";
constexpr std::string_view overheads_prefix = "overheads.";
constexpr std::string_view settings_prefix = "settings.";
constexpr std::array<std::string_view, 2> language_names{"synthetic", "xml"};
constexpr std::string_view efficiency_cores_key = "efficiency_cores";

/// Returns the name of the entry's table, without the library name that follows `overheads.`,
/// `settings.` and `errors.`. Throws InputError if the table is unknown.
std::string_view table_of(const TomlEntry& entry) {
  if (entry.table.empty()) return {};
  std::vector<std::string_view> names{topology_table, data_sheet_table, rules_table};
  names.insert(names.end(), origin_names.begin(), origin_names.end());
  for (const std::string_view prefix : {overheads_prefix, settings_prefix, errors_prefix}) {
    if (lower_case(entry.table).starts_with(prefix)) return prefix;
  }
  names.insert(names.end(),
               {"overheads.\"LIBRARY\"", "settings.\"LIBRARY\"", "errors.\"LIBRARY\""});
  return names[parse_choice("table", entry.table, names)];
}

const std::vector<std::string_view>& heading_keys() {
  static const std::vector<std::string_view> keys{"name", "description", "evidence", "include",
                                                  "relative"};
  return keys;
}

void refuse_stray_figure(const TomlEntry& entry) {
  if (find_named(topology_fields(), entry.key) != nullptr) {
    throw InputError("{} belongs under [{}]", entry.key, topology_table);
  }
  if (find_parameter(entry.key) == nullptr &&
      find_named(data_sheet_figures(), entry.key) != nullptr) {
    throw InputError("{} belongs under [{}]", entry.key, data_sheet_table);
  }
}

/// The part of a file that says what the machine is and where its parameters start from.
class Outline {
 public:
  /// Returns false if the entry belongs to the rest of the file.
  bool read(const TomlEntry& entry) {
    const std::string_view table = table_of(entry);
    if (table.empty()) {
      read_heading(entry);
      return true;
    }
    if (std::ranges::count(heading_keys(), entry.key) > 0) {
      throw InputError("{} belongs at the top of the file, before any table", entry.key);
    }
    if (table == topology_table) read_topology(entry);
    if (table == data_sheet_table) read_figure(entry);
    return table == topology_table || table == data_sheet_table;
  }

  bool names_a_machine() const {
    return heading_.contains("include") || heading_.contains("relative");
  }
  bool uses_version_2() const { return names_a_machine() || !sheet_.empty(); }

  /// The machine before the file's own parameters, overheads and errors are applied.
  Machine machine(std::string_view source, const MachineLoader& load) const {
    const std::optional<Machine> included = named("include", load);
    const std::optional<Machine> relative = named("relative", load);
    Machine machine = without_relative(included, source);
    if (relative) {
      machine.derive_from(*relative);
    } else if (included && machine.has_hardware_of(*included) &&
               (!topology_ || included->topology_settings().empty())) {
      machine = *included;
    } else if (included) {
      machine.derive_from(*included);
      copy_libraries(machine, *included);
    }
    change_topology(machine, included);
    machine.rename(text_of("name", source));
    machine.describe(text_of("description", machine.description()),
                     text_of("evidence", machine.stated_evidence()));
    return machine;
  }

 private:
  void read_heading(const TomlEntry& entry) {
    if (find_parameter(present_name(entry.key)) != nullptr) {
      throw InputError("{} belongs in the table of its origin, such as [estimated]", entry.key);
    }
    if (std::ranges::count(language_names, entry.key) > 0 || entry.key == efficiency_cores_key) {
      throw InputError("{} belongs under [topology]", entry.key);
    }
    refuse_stray_figure(entry);
    const std::string_view key = heading_keys()[parse_choice("key", entry.key, heading_keys())];
    if (!heading_.try_emplace(key, entry.value(), entry.origin).second) {
      throw InputError("{} is given twice", key);
    }
  }

  void read_topology(const TomlEntry& entry) {
    std::vector<std::string_view> keys{language_names[0], language_names[1], efficiency_cores_key};
    for (const TopologyField& field : topology_fields()) keys.push_back(field.name);
    const std::size_t key = parse_choice("key", entry.key, keys);
    if (const TopologyField* field = find_named(topology_fields(), keys[key])) {
      settings_.emplace_back(field, entry);
      return;
    }
    topology_origin_ = entry.origin;
    if (key == language_names.size()) {
      efficiency_cores_ = fmt::to_string(fmt::join(entry.values, ","));
      return;
    }
    if (topology_) throw InputError("[topology] takes either synthetic or xml, not both");
    if (lower_case(entry.value()).ends_with(".xml")) {
      throw InputError("{} takes a description, not a file; put include = {} at the top instead",
                       language_names[key], toml_string(entry.value()));
    }
    topology_ = {static_cast<TopologyText::Language>(key), entry.value()};
  }

  void read_figure(const TomlEntry& entry) {
    const Parameter& figure = parse_item("figure", entry.key, data_sheet_figures());
    const double value = blaming(figure.name, [&] { return figure.parse(entry.value()); });
    if (const ParameterField* field = find_parameter(figure.name)) {
      blaming(figure.name, [&] { check_parameter(*field, value); });
    }
    if (!sheet_.emplace(figure.name, value).second) {
      throw InputError("{} is given twice", figure.name);
    }
  }

  std::string text_of(std::string_view key, std::string_view otherwise) const {
    return heading_.contains(key) ? heading_.at(key).first : std::string(otherwise);
  }

  std::optional<Machine> named(std::string_view key, const MachineLoader& load) const {
    if (!heading_.contains(key)) return std::nullopt;
    return blaming(fmt::format("{}: {}", heading_.at(key).second, key),
                   [&] { return load(heading_.at(key).first); });
  }

  Machine without_relative(const std::optional<Machine>& included, std::string_view source) const {
    if (!topology_ && !included) {
      throw InputError("{}: a machine needs [topology], with synthetic or xml, or an include",
                       source);
    }
    TopologyText topology = topology_ ? *topology_ : included->topology_text();
    if (efficiency_cores_) topology.efficiency_cores = *efficiency_cores_;
    DataSheet sheet = sheet_;
    if (included) sheet.insert(included->data_sheet().begin(), included->data_sheet().end());
    return blaming(topology_origin_, [&] { return Machine({}, topology, {}, sheet); });
  }

  void change_topology(Machine& machine, const std::optional<Machine>& included) const {
    if (included && !topology_) {
      for (const auto& [name, value] : included->topology_settings()) {
        machine.change_topology(*find_named(topology_fields(), name), value);
      }
    }
    for (const auto& setting : settings_) {
      const TopologyField& field = *setting.first;
      blaming(fmt::format("{}: {}", setting.second.origin, field.name), [&] {
        machine.change_topology(field, parse_topology_setting(field, setting.second.value()));
      });
    }
  }

  static void copy_libraries(Machine& machine, const Machine& included) {
    for (const auto& [library, overheads] : included.overheads()) {
      for (const auto& [key, cycles] : overheads) machine.set_overhead(library, key, cycles);
    }
    for (const auto& [library, settings] : included.settings())
      machine.configure(library, settings);
  }

  /// The value and the origin of each key.
  std::map<std::string_view, std::pair<std::string, std::string>> heading_;
  std::optional<TopologyText> topology_;
  std::optional<std::string> efficiency_cores_;
  std::vector<std::pair<const TopologyField*, TomlEntry>> settings_;
  std::string topology_origin_;
  DataSheet sheet_;
};

/// `seen` holds the parameters that the file has given so far.
void read_parameter(Machine& machine, const TomlEntry& entry, int file_version,
                    std::set<std::string_view>& seen) {
  if (is_retired(entry.key)) {
    machine.add_note(
        fmt::format("{}: {}", entry.origin, retirement_note(entry.key, entry.value())));
    return;
  }
  if (file_version > 1) refuse_former_parameter(entry.key);
  refuse_stray_figure(entry);
  const ParameterField& field =
      parse_item("parameter", present_name(entry.key), parameter_fields());
  if (!seen.insert(field.name).second) throw InputError("{} is given twice", field.name);
  machine.set(field, parse_number(entry.value()),
              parse_enum<ParameterOrigin>("table", entry.table, origin_names));
}

void read_setting(Machine& machine, const TomlEntry& entry) {
  const std::string library = entry.table.substr(settings_prefix.size());
  LibrarySettings settings = machine.settings(library);
  settings[entry.key] = entry.value();
  machine.configure(library, std::move(settings));
}

void read_rules(Machine& machine, const TomlEntry& entry) {
  DecisionTables tables = machine.tables();
  tables.machine = machine.name();
  tables.rules[lower_case(entry.key)] = entry.value();
  machine.set_tables(std::move(tables));
}

/// Version 1 knew no page size, so its cost of pinning is that of 4 KiB whatever the topology says.
void keep_figures_of_version_1(Machine& machine, const std::set<std::string_view>& seen) {
  if (!seen.contains("pin_page_ns")) return;
  for (const Parameter& figure : data_sheet_figures()) {
    const ParameterField* field = find_parameter(figure.name);
    if (field == nullptr || seen.contains(figure.name)) continue;
    machine.set(*field, field->get({}), ParameterOrigin::assumed);
  }
}

std::string format_value(const Parameter& parameter, double value) {
  return fmt::format("{:<48}  # {}\n", fmt::format("{} = {}", parameter.name, value),
                     parameter.help);
}

std::string format_table(std::string_view name, const std::string& lines) {
  return lines.empty() ? "" : fmt::format("\n[{}]\n{}", name, lines);
}

std::string format_text(std::string_view key, std::string_view text) {
  return text.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(text));
}

std::string format_heading(const Machine& machine) {
  // Only a preset is sure to be found wherever the file is copied to.
  const bool is_preset = std::ranges::count(preset_names(), machine.relative()) > 0;
  return fmt::format("version = {}\n", version) + format_text("name", machine.name()) +
         format_text("description", machine.description()) +
         format_text("evidence", machine.stated_evidence()) +
         format_text("relative", is_preset ? machine.relative() : "");
}

std::string format_data_sheet(const DataSheet& sheet) {
  std::string lines;
  for (const Parameter& figure : data_sheet_figures()) {
    if (sheet.contains(figure.name)) lines += format_value(figure, sheet.at(figure.name));
  }
  return format_table(data_sheet_table, lines);
}

std::string format_parameters(const Machine& machine) {
  std::string text;
  for (const std::string_view origin : origin_names) {
    std::string lines;
    for (const ParameterField& field : parameter_fields()) {
      if (name_of(machine.origin(field), origin_names) != origin) continue;
      lines += format_value(field, machine.value(field));
    }
    text += format_table(origin, lines);
  }
  return text;
}

std::string format_overheads(const Machine& machine) {
  std::string text;
  for (const auto& [library, overheads] : machine.overheads()) {
    text += fmt::format("\n[{}{}]\n", overheads_prefix, toml_string(library));
    for (const auto& [key, cycles] : overheads) text += fmt::format("{} = {}\n", key, cycles);
  }
  return text;
}

std::string format_settings(const Machine& machine) {
  std::string text;
  for (const auto& [library, settings] : machine.settings()) {
    std::string lines;
    for (const auto& [key, value] : settings) lines += format_text(key, value);
    text += format_table(fmt::format("{}{}", settings_prefix, toml_string(library)), lines);
  }
  return text;
}

std::string format_rules(const Machine& machine) {
  std::string lines;
  for (const auto& [collective, rules] : machine.tables().rules) {
    lines += format_text(collective, rules);
  }
  return format_table(rules_table, lines);
}

std::string format_topology(const Machine& machine) {
  const TopologyText& topology = machine.topology_text();
  std::string lines = format_text(efficiency_cores_key, topology.efficiency_cores);
  for (const auto& [name, value] : machine.topology_settings()) {
    lines += fmt::format("{} = {}\n", name, value);
  }
  lines += format_text(name_of(topology.language, language_names), topology.text);
  return format_table(topology_table, lines);
}

}  // namespace

Machine parse_machine_file(std::string_view text, std::string_view source,
                           const MachineLoader& load) {
  const TomlFile file = parse_toml_file(text, source, version);
  Outline outline;
  std::vector<TomlEntry> rest;
  for (const TomlEntry& entry : file.entries) {
    if (!blaming(entry.origin, [&] { return outline.read(entry); })) rest.push_back(entry);
  }
  Machine machine = outline.machine(source, load);
  // The values of version 1 were found together with those of a typical server, not a relative's.
  const bool is_of_version_1 = file.version == 1 && !outline.uses_version_2();
  if (!is_of_version_1 && !outline.names_a_machine()) machine.derive_from_nearest_relative();

  std::set<std::string_view> seen;
  std::vector<TomlEntry> errors;
  for (const TomlEntry& entry : rest) {
    const std::string_view table = table_of(entry);
    blaming(entry.origin, [&] {
      if (table == errors_prefix) {
        errors.push_back(entry);
      } else if (table == overheads_prefix) {
        machine.set_overhead(entry.table.substr(overheads_prefix.size()), entry.key,
                             parse_number(entry.value()));
      } else if (table == settings_prefix) {
        read_setting(machine, entry);
      } else if (table == rules_table) {
        read_rules(machine, entry);
      } else {
        read_parameter(machine, entry, file.version, seen);
      }
    });
  }
  if (is_of_version_1) keep_figures_of_version_1(machine, seen);
  if (errors.empty()) return machine;
  machine.set_observed_errors(parse_error_tables(errors));
  if (is_of_version_1 && !machine.calibrated()) {
    machine.add_note(
        fmt::format("{}: its errors were recorded with an older model, so they are only listed; "
                    "`validate --save` or `calibrate --from` with --rounds 0 records them again",
                    source));
  }
  return machine;
}

std::string format_machine_file(const Machine& machine) {
  // Tables are left to the relative that they came from, whose next version may have better ones.
  const bool has_own_tables = machine.tables() != preset_tables(machine.relative());
  // The topology is last, because XML is long.
  return format_heading(machine) + format_data_sheet(machine.data_sheet()) +
         format_parameters(machine) + format_overheads(machine) + format_settings(machine) +
         (has_own_tables ? format_rules(machine) : "") +
         format_error_tables(machine.observed_errors()) + format_topology(machine);
}

std::string format_tables_file(const Machine& machine, std::string_view included) {
  return fmt::format("version = {}\n", version) + format_text("name", machine.name()) +
         format_text("include", included) + format_rules(machine);
}

}  // namespace shmsim
