#include "shmsim/scenarios/cases/scenario.hpp"

#include <algorithm>
#include <set>

#include "shmsim/algorithms/profiles/settings.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/models/machine/former_parameters.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/cases/ranges.hpp"

namespace shmsim {
namespace {

constexpr int file_version = 1;
constexpr std::size_t max_file_bytes = 1 * mib;
constexpr std::size_t max_settings = 256;

/// A value that is listed twice is still one case.
std::vector<InputValue> without_duplicates(std::vector<InputValue> items) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const InputValue& item) { return !seen.insert(item.text).second; });
  return items;
}

/// Converts `KEY = [A, B]` under `[set]` into the argument of `--set`.
std::string as_assignment(const TomlEntry& entry) {
  // TOML parses a dotted key, such as that of a queue design's own setting, as a nested table.
  const std::size_t dot = entry.table.find('.');
  std::string text =
      (dot == std::string::npos ? "" : entry.table.substr(dot + 1) + '.') + entry.key + "=";
  for (const std::string& value : entry.values) text += (text.back() == '=' ? "" : ",") + value;
  return text;
}

const Key& key_of(const TomlEntry& entry) {
  if (lower_case(entry.table.substr(0, entry.table.find('.'))) == "set") return find_key("set");
  if (!entry.table.empty()) {
    throw InputError("unknown table [{}]; the only table is [set]", entry.table);
  }
  if (std::ranges::count(setting_keys(), entry.key) > 0 ||
      find_parameter(present_name(entry.key)) != nullptr ||
      find_named(topology_fields(), entry.key) != nullptr ||
      find_named(benchmark_parameters(), entry.key) != nullptr) {
    throw InputError("{} is a setting, so it belongs under [set]", entry.key);
  }
  return find_key(entry.key);
}

}  // namespace

Scenario::Scenario() {
  for (const Key& key : keys()) {
    if (!key.preset.empty()) set_option(key.name, {std::string(key.preset)});
  }
  for (Axis& axis : axes_) axis.given = false;
}

void Scenario::read_file(const std::filesystem::path& path) {
  const std::vector<TomlEntry> entries =
      parse_toml(read_text_file(path, max_file_bytes), path.string(), file_version);
  if (entries.empty()) throw InputError("{} is empty: it gives no key", path.string());
  std::set<const Key*> seen;
  for (const TomlEntry& entry : entries) {
    const Key& key = blaming(entry.origin, [&]() -> const Key& { return key_of(entry); });
    // TOML is case-sensitive, so its parser accepts both `Ranks` and `ranks` in one file.
    if (key.name != "set" && !seen.insert(&key).second) {
      throw InputError("{}: {} is given twice", entry.origin, key.name);
    }
    const std::vector lists =
        entry.table.empty() ? entry.values : std::vector{as_assignment(entry)};
    set(key, lists, {fmt::format("{}: {}", entry.origin, key.name), path.parent_path()});
  }
}

void Scenario::set_option(std::string_view key, const std::vector<std::string>& lists) {
  set(find_key(key), lists, {fmt::format("--{}", key), {}});
}

void Scenario::set_numbers(std::string_view key, const std::set<std::size_t>& numbers) {
  const auto source = std::make_shared<const Source>(Source{fmt::format("--{}", key), {}});
  Axis axis{.key = &find_key(key), .given = true, .is_from_command = true};
  blaming(source->origin, [&] {
    if (numbers.empty()) throw InputError("the list is empty");
    for (const std::size_t number : numbers) {
      axis.key->check(static_cast<double>(number));
      axis.items.push_back({std::to_string(number), source, number});
    }
  });
  put(std::move(axis));
}

void Scenario::set(const Key& key, const std::vector<std::string>& lists, const Source& source) {
  const auto shared_source = std::make_shared<const Source>(source);
  const auto read = [&](std::span<const std::string> some) {
    std::vector<InputValue> items;
    for (const std::string& list : some) {
      for (InputValue& item : key.items(list, shared_source)) {
        if (item.text.empty()) throw InputError("a value is missing in '{}'", list);
        items.push_back(std::move(item));
      }
      if (items.size() > max_cases) throw InputError("more than {} values", max_cases);
    }
    if (items.empty()) throw InputError("the list is empty");
    return without_duplicates(std::move(items));
  };

  blaming(source.origin, [&] {
    if (key.control != nullptr) {
      if (lists.size() != 1) throw InputError("takes one value, not a list");
      key.control(controls_, lists.front());
    } else if (key.name == "set") {
      for (const std::string& list : lists) {
        std::vector<InputValue> items = read({&list, 1});
        std::string name(split(items.front().text, '=').front());
        put({&key, std::move(name), std::move(items), true});
      }
    } else {
      put({&key, {}, read(lists), true});
    }
  });
}

void Scenario::put(Axis axis) {
  Case trial;
  for (const InputValue& item : axis.items) axis.key->assign(trial, item);

  std::erase_if(axes_, [&](const Axis& other) {
    return other.key == axis.key && other.setting == axis.setting;
  });
  const auto peers = std::ranges::equal_range(axes_, axis.key, {}, &Axis::key);
  if (peers.size() == max_settings) throw InputError("more than {} settings", max_settings);
  axes_.insert(peers.end(), std::move(axis));
}

const Scenario::Axis& Scenario::axis_of(std::string_view key) const {
  static const Axis absent;
  const auto found = std::ranges::find(axes_, &find_key(key), &Axis::key);
  return found == axes_.end() ? absent : *found;
}

std::vector<std::string> Scenario::items(std::string_view key) const {
  std::vector<std::string> texts;
  for (const InputValue& item : axis_of(key).items) texts.push_back(item.text);
  return texts;
}

bool Scenario::given(std::string_view key) const {
  return axis_of(key).given;
}

std::vector<InputValue> Scenario::items_for(const Axis& axis, const Op* op,
                                            const Registry& registry) {
  if (axis.key->name == "bytes" && !op->has_size() && !axis.given) {
    return {{"0", axis.items.front().source}};
  }
  if (axis.key->name != "algorithm") return axis.items;

  std::vector<InputValue> items;
  for (const InputValue& item : axis.items) {
    const std::optional<Collective> collective = op->any_collective();
    if (collective && has_range(item.text)) {
      const auto choices = [&] { return choices_in_range(registry, *collective, item.text); };
      for (std::string& choice : blaming(item.source->origin, choices)) {
        items.push_back({std::move(choice), item.source});
      }
    } else if (lower_case(item.text) != "all") {
      items.push_back(item);
    } else if (collective) {
      // A library's own schedule may be none of the algorithms.
      if (op->is_nonblocking()) items.push_back({"auto", item.source});
      for (const Algorithm* algorithm : algorithms_of(*op, registry)) {
        items.push_back({std::string(algorithm->name), item.source});
      }
    } else if (op->is_one_sided()) {
      for (const auto path : rma::path_names) items.push_back({std::string(path), item.source});
    } else {
      items.push_back({"auto", item.source});
    }
  }
  return without_duplicates(std::move(items));
}

double Scenario::count_cases(const Registry& registry) const {
  double cases = 0;
  const Axis& ops = axis_of("op");
  for (const InputValue& op : ops.items) {
    Case asked;
    ops.key->assign(asked, op);
    double product = 1;
    for (const Axis& axis : axes_) {
      if (&axis == &ops) continue;
      product *= static_cast<double>(items_for(axis, asked.benchmark.op, registry).size());
    }
    cases += product;
  }
  return cases;
}

void Scenario::expand(std::size_t depth, const Case& outer, const Registry& registry,
                      std::vector<Case>& cases) const {
  if (depth == axes_.size()) {
    cases.push_back(outer);
    return;
  }
  const Axis& axis = axes_[depth];
  for (const InputValue& item : items_for(axis, outer.benchmark.op, registry)) {
    Case inner = outer;
    axis.key->assign(inner, item);
    if (axis.key->name == "algorithm") {
      // What comes from a range has parameters, and what comes from `all` has none.
      inner.one_of_all = item.text.find(':') == std::string::npos &&
                         std::ranges::count(axis.items, item.text, &InputValue::text) == 0;
    }
    if (axis.key->name == "ppn" && axis_of("ranks").is_from_command) inner.ranks = outer.ranks;
    expand(depth + 1, inner, registry, cases);
  }
}

std::vector<Case> Scenario::cases(const Registry& registry) const {
  if (given("ranks") && given("ppn") && !axis_of("ranks").is_from_command) {
    throw InputError("{} and {} both say how many ranks there are; give only one",
                     axis_of("ranks").items.front().source->origin,
                     axis_of("ppn").items.front().source->origin);
  }
  const double count = count_cases(registry);
  if (count > max_cases) {
    throw InputError("the lists multiply to {:.0f} cases, past the limit of {}; split the sweep",
                     count, max_cases);
  }
  std::vector<Case> cases;
  cases.reserve(static_cast<std::size_t>(count));
  expand(0, {.benchmark = {.seed = controls_.seed}}, registry, cases);
  return cases;
}

}  // namespace shmsim
