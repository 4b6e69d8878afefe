#include "shmsim/scenarios/cases/keys.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/network.hpp"

namespace shmsim {
namespace {

using Items = std::vector<std::string>;

constexpr std::size_t max_commas_in_path = 8;

int parse_int(std::string_view text, int min, int max) {
  return static_cast<int>(parse_integer(text, min, max));
}

// Functions that split a list into items.

Items one(std::string_view text, const Source& /*source*/) {
  return {std::string(trim(text))};
}

Items words(std::string_view list, const Source& /*source*/) {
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

Items names(std::string_view list, const Source& source) {
  Items items;
  while (true) {
    list = trim(list);
    const std::string_view name = first_name(list, source);
    items.emplace_back(trim(name));
    if (name.size() == list.size()) return items;
    list.remove_prefix(name.size() + 1);
  }
}

/// Parses numbers and ranges `FIRST..LAST`. Within a range, `next` gives each number's successor.
template <class Parse, class Next>
Items numbers(std::string_view list, Parse parse, Next next) {
  Items items;
  for (const std::string_view piece : split(list, ',')) {
    if (piece.size() == 3 && piece.front() == '0') {
      throw InputError("'{}' seems to have a thousands separator, but commas make a list", list);
    }
    const std::size_t dots = piece.find("..");
    if (dots == std::string_view::npos && piece.find_first_of("-:", 1) != std::string_view::npos) {
      throw InputError("'{:.80}' is neither a number nor a range, which is FIRST..LAST", piece);
    }
    const auto first = parse(piece.substr(0, dots));
    const auto last = dots == std::string_view::npos ? first : parse(piece.substr(dots + 2));
    if (last < first) throw InputError("the range '{}' runs backwards", piece);
    for (auto number = first; number <= last; number = next(number)) {
      items.push_back(std::to_string(number));
      if (items.size() > max_cases) throw InputError("more than {} values", max_cases);
    }
  }
  return items;
}

template <int min, int max>
Items counts(std::string_view list, const Source& /*source*/) {
  return numbers(
      list, [](std::string_view text) { return parse_int(text, min, max); },
      [](int count) { return count + 1; });
}

Items sizes(std::string_view list, const Source& /*source*/) {
  const auto parse = [](std::string_view text) {
    const std::size_t bytes = parse_size(text);
    if (bytes > max_message_bytes) {
      throw InputError("{} is past the limit of {}iB", text, format_size(max_message_bytes));
    }
    return bytes;
  };
  return numbers(list, parse, [](std::size_t bytes) { return std::max(2 * bytes, bytes + 1); });
}

/// Expands `KEY=A,B` into `KEY=A` and `KEY=B`.
Items assignments(std::string_view text, const Source& source) {
  const std::size_t equals = text.find('=');
  const std::string_view key = trim(text.substr(0, equals));
  Items items = words(text.substr(equals + 1), source);
  for (std::string& item : items) {
    if (equals == std::string_view::npos || key.empty() || item.empty() ||
        item.find('=') != std::string::npos) {
      throw InputError("'{}' is not KEY=VALUE or KEY=A,B; give each key separately", text);
    }
    item = fmt::format("{}={}", key, item);
  }
  return items;
}

// Helpers for the table of keys.

template <Typed Case::* field>
void keep(Case& asked, const Typed& item) {
  asked.*field = item;
}

template <class Names>
std::string among(std::string_view help, const Names& choices) {
  return fmt::format("{}: {}", help, fmt::join(choices, ", "));
}

std::vector<Key> make_keys() {
  using Item = const Typed&;
  return {
      {"machine", "NAME", "host",
       "A preset, a machine .toml, an lstopo .xml, synthetic:DESCRIPTION, or host", names,
       keep<&Case::machine>},
      {"library", "NAME", "shmsim",
       "Whose queues, thresholds and algorithms to use: a profile, or its .toml", names,
       keep<&Case::library>},
      {"set", "KEY=VALUE", "", "A library setting or a model parameter; repeatable", assignments,
       [](Case& asked, Item item) { asked.settings.push_back(item); }},
      {"op", "NAME", "allreduce", among("What to time", op_names()), words,
       [](Case& asked, Item item) { asked.benchmark.op = find_op(item.text); }},
      {"algorithm", "NAME", "auto", "auto (the library's choice), all, or NAME[:KEY=VALUE...]",
       words, keep<&Case::algorithm>},
      {"type", "NAME", "float", among("Of the elements", type_names), words,
       [](Case& asked, Item item) {
         asked.benchmark.type = parse_enum<Type>("type", item.text, type_names);
       }},
      {"reduction", "NAME", "sum", among("How elements combine", operator_names), words,
       [](Case& asked, Item item) {
         asked.benchmark.reduction = parse_enum<Operator>("reduction", item.text, operator_names);
       }},
      {"root", "RANK", "0", "Of a rooted operation", counts<0, max_ranks - 1>,
       [](Case& asked, Item item) { asked.benchmark.root = std::stoi(item.text); }},
      {"nodes", "N", "1", "Machines, all alike, with a network between them", counts<1, max_nodes>,
       [](Case& asked, Item item) { asked.nodes = std::stoi(item.text); }},
      {"network", "NAME", default_network,
       among("Between nodes", network_names()) + ", a SimGrid platform .xml, or a network .toml",
       names, keep<&Case::network>},
      {"ranks", "N", "2", "In total: 16, or 2..128 for every count", counts<1, max_ranks>,
       [](Case& asked, Item item) { asked.ranks = std::stoi(item.text); }},
      {"ppn", "N", "", "Ranks on each node, in place of their total", counts<1, max_threads>,
       [](Case& asked, Item item) {
         asked.ranks_per_node = std::stoi(item.text);
         asked.ranks = asked.nodes * asked.ranks_per_node;
       }},
      {"placement", "POLICY", "core",
       "core, hwthread, l3cache, numa, socket, node, cores:0+12, or file:RANKFILE; :pe=N after it "
       "gives a rank N cores",
       names, keep<&Case::placement>},
      {"method", "NAME", "osu", "osu (an untimed barrier between calls), or back-to-back", words,
       [](Case& asked, Item item) {
         asked.benchmark.method = parse_enum<Method>("method", item.text, method_names);
       }},
      {"buffers", "NAME", "reused", among("What happens to them between calls", buffers_names),
       words,
       [](Case& asked, Item item) {
         asked.benchmark.buffers = parse_enum<Buffers>("buffers", item.text, buffers_names);
       }},
      {"iterations", "N", "", "Timed calls; without it, as few as give a steady result",
       counts<1, max_iterations>,
       [](Case& asked, Item item) { asked.benchmark.iterations = std::stoi(item.text); }},
      {"verify", "", "", "Simulate with real payload and check the results, as run always does",
       one, [](Case& asked, Item item) { asked.benchmark.verify = parse_switch(item.text); }},
      {"bytes", "SIZE", "8..1M", "As OSU counts them: 4096, 4K, 1MiB, or 8..1M for doubling", sizes,
       [](Case& asked, Item item) { asked.benchmark.bytes = std::stoull(item.text); }},

      {"format", "NAME", "table", among("Of the results", format_names), one, nullptr,
       [](Controls& controls, std::string_view text) {
         controls.format = parse_enum<Format>("format", text, format_names);
       }},
      {"jobs", "N", "", "Simulations at a time; without it, one for each hardware thread", one,
       nullptr,
       [](Controls& controls, std::string_view text) {
         controls.workers = parse_int(text, 1, max_workers);
       }},
      {"seed", "N", "1",
       "Of the order of native cases, the schedules of check and the moves of place", one, nullptr,
       [](Controls& controls, std::string_view text) {
         controls.seed = parse_integer(text, 0, std::numeric_limits<std::int64_t>::max());
       }},
  };
}

}  // namespace

std::span<const Key> keys() {
  static const std::vector<Key> table = make_keys();
  return table;
}

std::vector<std::string_view> key_names() {
  return names_of(keys(), &Key::name);
}

const Key& find_key(std::string_view name) {
  return parse_item("key", name, keys());
}

}  // namespace shmsim
