#include "shmsim/models/machine_file.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"

namespace shmsim {
namespace {

constexpr int version = 1;
constexpr std::string_view topology_table = "topology";
constexpr std::array<std::string_view, 2> language_names{"synthetic", "xml"};

constexpr std::string_view overheads_prefix = "overheads.";
constexpr std::string_view errors_prefix = "errors.";
constexpr std::array<std::string_view, 2> row_kinds{"fitted", "held_back"};

/// Without the library's name that some have after a dot. Throws InputError if there is none such.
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

double parse_percent(std::string_view text) {
  const double percent = parse_number(text);
  if (percent < 0) throw InputError("{} is negative, and an error is given without its sign", text);
  return percent;
}

/// The machine of the name, the description and the topology.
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

/// Takes the last part off a dotted name. A library's name, which comes first, has dots of its own.
std::string_view pop_part(std::string_view& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) {
    throw InputError("an error is given as OP.fitted or OP.held_back, under [errors.\"LIBRARY\"]");
  }
  return std::exchange(path, path.substr(0, dot)).substr(dot + 1);
}

/// Collects the tables `errors.LIBRARY.OP.KIND`, entry by entry.
class ErrorTables {
 public:
  void read(const TomlEntry& entry) {
    if (entry.table != table_) start(entry);
    ErrorSummary& error = errors_.back().error;
    const std::size_t key = parse_choice("key", entry.key, {"median_pct", "p90_pct", "rows"});
    if (key == 2) {
      error.rows = static_cast<int>(parse_integer(entry.value(), 1, 1'000'000'000));
    } else {
      (key == 0 ? error.median_pct : error.p90_pct) = parse_percent(entry.value());
    }
    --keys_missing_;
  }

  std::vector<ErrorSeen> finish(std::string_view source) {
    if (keys_missing_ == 0) return std::move(errors_);
    throw InputError("{}: each error needs median_pct, p90_pct and rows", source);
  }

 private:
  void start(const TomlEntry& entry) {
    table_ = entry.table;
    std::string_view path = std::string_view(table_).substr(errors_prefix.size());
    const bool held_back = parse_enum<int>("kind of rows", pop_part(path), row_kinds) == 1;
    const std::string op(pop_part(path));
    errors_.push_back({std::string(path), op, held_back});
    keys_missing_ += 3;
  }

  std::vector<ErrorSeen> errors_;
  std::string table_;
  int keys_missing_ = 0;
};

std::string format_libraries(const Machine& machine) {
  std::string text;
  for (const auto& [library, overheads] : machine.overheads()) {
    text += fmt::format("\n[{}{}]\n", overheads_prefix, toml_string(library));
    for (const auto& [key, cycles] : overheads) text += fmt::format("{} = {}\n", key, cycles);
  }
  std::map<std::string, std::string> tables;
  for (const auto& [library, op, held_back, error] : machine.errors_seen()) {
    tables[library] +=
        fmt::format("{}.{} = {{ median_pct = {:.1f}, p90_pct = {:.1f}, rows = {} }}\n", op,
                    name_of(held_back, row_kinds), error.median_pct, error.p90_pct, error.rows);
  }
  for (const auto& [library, lines] : tables) {
    text += fmt::format("\n[{}{}]\n{}", errors_prefix, toml_string(library), lines);
  }
  return text;
}

}  // namespace

Machine parse_machine_file(std::string_view text, std::string_view source) {
  const std::vector<TomlEntry> entries = parse_toml(text, source, version);
  Machine machine = parse_outline(entries, source);
  std::set<std::string_view> seen;
  ErrorTables errors;
  for (const TomlEntry& entry : entries) {
    const std::string_view table = table_of(entry);
    if (table.empty() || table == topology_table) continue;
    blaming(entry.origin, [&] {
      if (table == errors_prefix) {
        errors.read(entry);
      } else if (table == overheads_prefix) {
        machine.set_overhead(entry.table.substr(overheads_prefix.size()), entry.key,
                             parse_number(entry.value()));
      } else {
        const auto origin = parse_enum<Origin>("table", entry.table, origin_names);
        const ParameterField& field =
            parameter_fields()[parse_choice("parameter", entry.key, parameter_names())];
        if (!seen.insert(field.name).second) throw InputError("{} is given twice", field.name);
        machine.set(field, parse_number(entry.value()), origin);
      }
    });
  }
  machine.set_errors_seen(errors.finish(source));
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
  text += format_libraries(machine);
  // Last, because XML is long.
  const TopologyText& topology = machine.topology_text();
  return text + fmt::format("\n[{}]\n{} = {}\n", topology_table,
                            name_of(topology.language, language_names), toml_string(topology.text));
}

}  // namespace shmsim
