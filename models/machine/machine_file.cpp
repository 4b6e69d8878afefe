#include "shmsim/models/machine/machine_file.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/models/machine/error_tables.hpp"

namespace shmsim {
namespace {

constexpr int version = 1;
constexpr std::string_view topology_table = "topology";
constexpr std::array<std::string_view, 2> language_names{"synthetic", "xml"};

constexpr std::string_view overheads_prefix = "overheads.";

/// Returns the name of the entry's table, without the library name that follows `overheads.` and
/// `errors.`. Throws InputError if the table is unknown.
std::string_view table_of(const TomlEntry& entry) {
  if (entry.table.empty()) return {};
  std::vector<std::string_view> names{topology_table};
  names.insert(names.end(), origin_names.begin(), origin_names.end());
  for (const std::string_view prefix : {overheads_prefix, errors_prefix}) {
    if (lower_case(entry.table).starts_with(prefix)) return prefix;
  }
  names.insert(names.end(), {"overheads.\"LIBRARY\"", "errors.\"LIBRARY\""});
  return names[parse_choice("table", entry.table, names)];
}

/// Builds a machine from only the name, the description and the topology.
Machine parse_outline(const std::vector<TomlEntry>& entries, std::string_view source) {
  std::string name(source);
  std::string description;
  std::optional<TopologyText> topology;
  std::string topology_origin;
  for (const TomlEntry& entry : entries) {
    blaming(entry.origin, [&] {
      if (table_of(entry) == topology_table) {
        if (topology) throw InputError("[topology] takes either synthetic or xml, not both");
        topology = {parse_enum<TopologyText::Language>("key", entry.key, language_names),
                    entry.value()};
        topology_origin = entry.origin;
      } else if (entry.table.empty()) {
        if (find_parameter(entry.key) != nullptr) {
          throw InputError("{} belongs in the table of its origin, such as [estimated]", entry.key);
        }
        if (std::ranges::count(language_names, entry.key) > 0) {
          throw InputError("{} belongs under [topology]", entry.key);
        }
        const bool is_name = parse_choice("key", entry.key, {"name", "description"}) == 0;
        (is_name ? name : description) = entry.value();
      }
    });
  }
  if (!topology) throw InputError("{}: a machine needs [topology], with synthetic or xml", source);
  return blaming(topology_origin, [&] { return Machine(name, *topology, description); });
}

std::string format_overheads(const Machine& machine) {
  std::string text;
  for (const auto& [library, overheads] : machine.overheads()) {
    text += fmt::format("\n[{}{}]\n", overheads_prefix, toml_string(library));
    for (const auto& [key, cycles] : overheads) text += fmt::format("{} = {}\n", key, cycles);
  }
  return text;
}

}  // namespace

Machine parse_machine_file(std::string_view text, std::string_view source) {
  const std::vector<TomlEntry> entries = parse_toml(text, source, version);
  Machine machine = parse_outline(entries, source);
  std::set<std::string_view> seen;
  std::vector<TomlEntry> errors;
  for (const TomlEntry& entry : entries) {
    const std::string_view table = table_of(entry);
    if (table.empty() || table == topology_table) continue;
    blaming(entry.origin, [&] {
      if (table == errors_prefix) {
        errors.push_back(entry);
      } else if (table == overheads_prefix) {
        machine.set_overhead(entry.table.substr(overheads_prefix.size()), entry.key,
                             parse_number(entry.value()));
      } else {
        const auto origin = parse_enum<ParameterOrigin>("table", entry.table, origin_names);
        const ParameterField& field =
            parameter_fields()[parse_choice("parameter", entry.key, parameter_names())];
        if (!seen.insert(field.name).second) throw InputError("{} is given twice", field.name);
        machine.set(field, parse_number(entry.value()), origin);
      }
    });
  }
  machine.set_observed_errors(parse_error_tables(errors));
  return machine;
}

std::string format_machine_file(const Machine& machine) {
  std::string text = fmt::format("version = {}\nname = {}\ndescription = {}\n", version,
                                 toml_string(machine.name()), toml_string(machine.description()));
  for (const std::string_view origin : origin_names) {
    std::string lines;
    for (const ParameterField& field : parameter_fields()) {
      if (name_of(machine.origin(field), origin_names) != origin) continue;
      lines += fmt::format("{:<40}  # {}\n",
                           fmt::format("{} = {}", field.name, machine.value(field)), field.help);
    }
    if (!lines.empty()) text += fmt::format("\n[{}]\n{}", origin, lines);
  }
  text += format_overheads(machine) + format_error_tables(machine.observed_errors());
  // Last, because XML is long.
  const TopologyText& topology = machine.topology_text();
  return text + fmt::format("\n[{}]\n{} = {}\n", topology_table,
                            name_of(topology.language, language_names), toml_string(topology.text));
}

}  // namespace shmsim
