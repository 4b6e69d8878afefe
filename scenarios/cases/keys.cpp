#include "shmsim/scenarios/cases/keys.hpp"

#include <algorithm>
#include <limits>

#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/settings.hpp"
#include "shmsim/algorithms/profiles/variables.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/former_parameters.hpp"
#include "shmsim/models/machine/network.hpp"
#include "shmsim/models/machine/topology_settings.hpp"
#include "shmsim/scenarios/cases/foreign_options.hpp"
#include "shmsim/scenarios/cases/ranges.hpp"

namespace shmsim {
namespace {

using Items = std::vector<std::string>;

constexpr std::size_t max_commas_in_path = 8;

// Functions that split a list into items.

Items split_at_commas(std::string_view list) {
  const std::vector<std::string_view> pieces = split(list, ',');
  return {pieces.begin(), pieces.end()};
}

/// The first item of a list. It ends at the first comma that is neither in parentheses nor in the
/// name of an existing file.
std::string_view first_name(std::string_view list, const Source& source) {
  const std::size_t path_start = list.starts_with("file:") ? list.find(':') + 1 : 0;
  std::size_t first_comma = list.size();
  int depth = 0;
  for (std::size_t end = path_start, tries = 0; end <= list.size(); ++end) {
    const char letter = end < list.size() ? list[end] : ',';
    if (letter == '(') ++depth;
    if (letter == ')') --depth;
    if (letter != ',') continue;
    if (depth == 0) first_comma = std::min(first_comma, end);
    if (++tries > max_commas_in_path) {
      if (first_comma < list.size()) break;
      continue;
    }
    std::error_code absent;
    const std::string_view path = trim(list.substr(path_start, end - path_start));
    if (std::filesystem::is_regular_file(source.directory / path, absent)) {
      return list.substr(0, end);
    }
  }
  return list.substr(0, first_comma);
}

Items split_names(std::string_view list, const Source& source) {
  Items items;
  while (true) {
    list = trim(list);
    const std::string_view name = first_name(list, source);
    items.emplace_back(trim(name));
    if (name.size() == list.size()) return items;
    list.remove_prefix(name.size() + 1);
  }
}

/// A bare number continues the list of the last parameter, as in `knomial:radix=2,4`.
Items split_choices(std::string_view list, const Source& /*source*/) {
  Items items = split_at_commas(list);
  for (std::size_t index = 1; index < items.size(); ++index) {
    const std::string& previous = items[index - 1];
    std::string& item = items[index];
    const bool is_number =
        item.find_first_of("0123456789") == 0 && item.find(':') == std::string_view::npos;
    if (is_number) item.insert(0, previous.substr(0, previous.rfind('=') + 1));
  }
  return items;
}

std::vector<InputValue> parse_numbers(const Key& key, std::string_view list,
                                      const std::shared_ptr<const Source>& source) {
  std::vector<InputValue> values;
  for (const std::string_view piece : split(list, ',')) {
    if (piece.size() == 3 && piece.front() == '0') {
      throw InputError("'{}' seems to have a thousands separator, but commas make a list", list);
    }
    if (key.takes_all && lower_case(piece) == "all") {
      values.push_back({"all", source, all_ranks});
      continue;
    }
    if (key.takes_all && lower_case(piece).ends_with("..all")) {
      throw InputError("a range cannot end in all; give the count of the largest machine");
    }
    for (const std::size_t number : parse_range(key, piece)) {
      values.push_back({std::to_string(number), source, number});
    }
    if (values.size() > max_cases) throw InputError("more than {} values", max_cases);
  }
  return values;
}

/// The values that one item of `--set KEY=A,B` stands for.
Items values_of_setting(std::string_view key, std::string_view item) {
  if (!has_range(item)) return {std::string(item)};
  const Parameter* parameter = find_named(topology_fields(), key);
  if (parameter == nullptr) parameter = find_named(benchmark_parameters(), key);
  if (std::ranges::count(setting_keys(), key) > 0) parameter = &find_setting(key);
  // The registry is not known yet, so a range of a queue design's own setting is one of sizes.
  constexpr Parameter any_size;
  if (is_design_setting(key)) parameter = &any_size;
  if (parameter == nullptr) return {std::string(item)};
  return blaming(key, [&] { return values_in_range(*parameter, item); });
}

/// Expands `KEY=A,B` into `KEY=A` and `KEY=B`.
Items split_assignments(std::string_view text, const Source& source) {
  const std::size_t equals = text.find('=');
  const std::string_view key = present_name(trim(text.substr(0, equals)));
  Items items = split_at_commas(text.substr(equals + 1));
  if (items.size() > 1 && takes_list(key)) items = {fmt::to_string(fmt::join(items, ","))};
  Items assignments;
  for (const std::string& item : items) {
    if (equals == std::string_view::npos || key.empty() || item.empty() ||
        item.find('=') != std::string::npos) {
      throw InputError("'{}' is not KEY=VALUE or KEY=A,B; give each key separately", text);
    }
    for (const std::string& value : values_of_setting(key, item)) {
      assignments.push_back(
          fmt::format("{}={}", key, with_paths_from(source.directory, {std::string(key), value})));
    }
  }
  return assignments;
}

// Functions that make the rows of the table of keys.

using Item = const InputValue&;

/// A key whose value is a name, which `Resolver` looks up.
template <InputValue Case::* member>
Key name_key(std::string_view name, std::string_view value_name, std::string_view usual,
             std::string_view help) {
  return {{name, help, usual, Parameter::Kind::text},
          value_name,
          [](Case& asked, Item item) { asked.*member = item; },
          nullptr,
          split_names};
}

/// A key that sets an enumeration in the benchmark.
template <auto member, const auto& names>
Key enum_key(std::string_view name, std::string_view usual, std::string_view help) {
  using Enum = std::remove_reference_t<decltype(Benchmark().*member)>;
  static const std::string_view what = name;
  return {{.name = name,
           .help = help,
           .preset = usual,
           .kind = Parameter::Kind::word,
           .words = words_from<names>()},
          "NAME",
          [](Case& asked, Item item) {
            asked.benchmark.*member = parse_enum<Enum>(what, item.text, names);
          }};
}

Parameter count_from(std::size_t min, std::size_t max, std::string_view name,
                     std::string_view usual, std::string_view help) {
  return {name, help, usual, Parameter::Kind::count, min, max};
}

int int_of(Item item) {
  return static_cast<int>(item.number);
}

std::vector<Key> make_keys() {
  using Kind = Parameter::Kind;
  static const std::string op_words = join_words(op_names());
  static const std::string network_help =
      fmt::format("Between nodes: {}, a SimGrid platform .xml, or a network .toml",
                  fmt::join(network_names(), ", "));
  // clang-format off
  return {
    name_key<&Case::machine>("machine", "NAME", "host", "A preset, a machine .toml, an lstopo .xml, synthetic:DESCRIPTION, or host"),
    name_key<&Case::library>("library", "NAME", "shmsim", "Whose queues, thresholds and algorithms to use: a profile, or its .toml"),
    {{"set", "A library setting, a model parameter, smt, or a cache's size such as l3_bytes; repeatable", "", Kind::text}, "KEY=VALUE",
     [](Case& asked, Item item) { asked.settings.push_back(item); }, nullptr, split_assignments},
    {{.name = "op", .help = "What to time", .preset = "allreduce", .kind = Kind::word, .words = op_words}, "NAME",
     [](Case& asked, Item item) { asked.benchmark.op = find_op(item.text); }},
    {{"algorithm", "auto (the library's choice), all, or NAME[:KEY=VALUE...], where a value may be a range", "auto", Kind::text}, "NAME",
     [](Case& asked, Item item) { asked.algorithm = item; }, nullptr, split_choices},
    enum_key<&Benchmark::type, type_names>("type", "float", "The type of the elements"),
    enum_key<&Benchmark::reduction, operator_names>("reduction", "sum", "How elements combine"),
    {count_from(0, max_ranks - 1, "root", "0", "The root of a rooted operation"), "RANK",
     [](Case& asked, Item item) { asked.benchmark.root = int_of(item); }},
    {count_from(1, max_nodes, "nodes", "1", "Machines, all alike, with a network between them"), "N",
     [](Case& asked, Item item) { asked.nodes = int_of(item); }},
    name_key<&Case::network>("network", "NAME", default_network, network_help),
    {count_from(1, max_ranks, "ranks", "2", "In total: 16, 2..128 for every count, or all to fill the nodes"), "N",
     [](Case& asked, Item item) { asked.ranks = int_of(item); }, nullptr, nullptr, /*takes_all=*/true},
    {count_from(1, max_threads, "ppn", "", "Ranks on each node, in place of their total"), "N",
     [](Case& asked, Item item) {
       asked.ranks_per_node = int_of(item);
       asked.ranks = asked.nodes * asked.ranks_per_node;
     }, nullptr, nullptr, /*takes_all=*/true},
    name_key<&Case::placement>("placement", "POLICY", "core", "core, hwthread, l3cache, numa, socket, node, ppr:4:numa, cores:0+12, or file:RANKFILE; :pe=N after it gives a rank N cores"),
    enum_key<&Benchmark::method, method_names>("method", "osu", "Whether an untimed barrier separates the calls, or nothing"),
    enum_key<&Benchmark::buffers, buffers_names>("buffers", "reused", "What happens to the buffers between calls"),
    {count_from(1, max_iterations, "iterations", "", "Timed calls; without it, as few as give a steady result"), "N",
     [](Case& asked, Item item) { asked.benchmark.iterations = int_of(item); }},
    {{"verify", "Simulate with real payload and check the results, as run always does", "", Kind::flag}, "",
     [](Case& asked, Item item) { asked.benchmark.verify = parse_switch(item.text); }},
    {{"bytes", "As OSU counts them: 4096, 4K, 1MiB, or 8..1M for doubling", "8..1M", Kind::number, 0, max_message_bytes}, "SIZE",
     [](Case& asked, Item item) { asked.benchmark.bytes = item.number; }},

    {{.name = "format", .help = "The format of the results", .preset = "table", .kind = Kind::word, .words = words_from<format_names>()}, "NAME", nullptr,
     [](Controls& controls, std::string_view text) { controls.format = parse_enum<Format>("format", text, format_names); }},
    {count_from(1, max_workers, "jobs", "", "Simulations at a time; without it, one for each hardware thread"), "N", nullptr,
     [](Controls& controls, std::string_view text) { controls.workers = static_cast<int>(find_key("jobs").parse_whole(text)); }},
    {count_from(0, std::numeric_limits<std::int64_t>::max(), "seed", "1", "The seed for skew_ns, the order of native cases, the schedules of check and the moves of place"), "N", nullptr,
     [](Controls& controls, std::string_view text) { controls.seed = find_key("seed").parse_whole(text); }},
  };
  // clang-format on
}

}  // namespace

std::vector<InputValue> Key::items(std::string_view list,
                                   const std::shared_ptr<const Source>& source) const {
  if (kind == Kind::number || kind == Kind::count) return parse_numbers(*this, list, source);
  std::vector<InputValue> values;
  if (kind == Kind::flag) {
    values.push_back({std::string(trim(list)), source});
  } else {
    for (std::string& text :
         split_list != nullptr ? split_list(list, *source) : split_at_commas(list)) {
      values.push_back({std::move(text), source});
    }
  }
  return values;
}

std::span<const Key> keys() {
  static const std::vector<Key> table = make_keys();
  return table;
}

std::vector<std::string_view> key_names() {
  return names_of(keys(), &Key::name);
}

const Key& find_key(std::string_view name) {
  if (find_named(keys(), name) == nullptr) refuse_foreign_option(name);
  return parse_item("key", name, keys());
}

}  // namespace shmsim
