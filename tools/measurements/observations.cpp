#include "shmsim/tools/measurements/observations.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/rank_counts.hpp"

namespace shmsim {
namespace {

using Rows = std::vector<ImportedRow>;
using Items = std::vector<std::string>;

/// The keys whose value may differ from one row to the next.
std::vector<const Key*> case_keys() {
  std::vector<const Key*> found;
  for (const Key& key : keys()) {
    if (key.assign != nullptr && key.name != "set") found.push_back(&key);
  }
  return found;
}

/// Validates a row's value, and normalises it as an option's value would be.
InputValue item_of(const Key& key, const std::string& value) {
  const auto source = std::make_shared<const Source>(Source{std::string(key.name), {}});
  const auto items = key.items(value, source);
  if (items.size() != 1) throw InputError("'{}' is not one value", value);
  return items.front();
}

std::string stated(const ImportedRow& row, std::string_view key) {
  const auto found = row.values.find(key);
  return found == row.values.end() ? "" : found->second;
}

bool is_between_two(const ImportedRow& row) {
  const std::string op = lower_case(stated(row, "op"));
  return op == "pingpong" || op == "bandwidth" || op == "bibandwidth";
}

std::set<std::string> all_stated(const Rows& rows, std::string_view key) {
  std::set<std::string> values;
  for (const ImportedRow& row : rows) values.insert(stated(row, key));
  values.erase("");
  return values;
}

/// Keeps the rows that do not state the key, and those for which `wanted(value)` holds.
template <class Wanted>
void select(Rows& rows, const Key& key, Wanted wanted) {
  const std::set<std::string> on_offer = all_stated(rows, key.name);
  Rows kept;
  for (ImportedRow& row : rows) {
    const auto value = row.values.find(key.name);
    if (value == row.values.end() || blaming(row.origin, [&] { return wanted(value->second); })) {
      kept.push_back(std::move(row));
    }
  }
  if (kept.empty()) {
    throw InputError("--{} selects no row. Choices: {}", key.name, fmt::join(on_offer, ", "));
  }
  rows = std::move(kept);
}

void select_by_value(Rows& rows, const Key& key, Items items) {
  std::ranges::transform(items, items.begin(), lower_case);
  select(rows, key, [&](const std::string& value) {
    const std::string text = lower_case(item_of(key, value).text);
    const bool by_name =
        key.name == "algorithm" && std::ranges::count(items, text.substr(0, text.find(':'))) > 0;
    return by_name || std::ranges::count(items, text) > 0;
  });
}

void select_machines(Rows& rows, const Items& items, std::vector<std::string>& notes) {
  // Any machine is called `host` in its own results, so that name identifies nothing.
  for (ImportedRow& row : rows) {
    if (lower_case(stated(row, "machine")) == "host") row.values.erase("machine");
  }
  std::map<std::string, std::string> stand_ins;
  for (const std::string& item : items) {
    stand_ins[lower_case(item)] = item;
    stand_ins[lower_case(blaming("--machine", [&] { return load_machine(item); }).name())] = item;
  }
  const std::set<std::string> named = all_stated(rows, "machine");
  const bool is_preset = std::ranges::count(preset_names(), lower_case(items.front())) > 0;
  if (items.size() == 1 && !is_preset && named.size() == 1 &&
      stand_ins.try_emplace(lower_case(*named.begin()), items.front()).second) {
    notes.push_back(fmt::format("{} stands in for {}", items.front(), *named.begin()));
  }
  // `simulate` calls a machine by its file, and a fit keeps that file's name in another directory.
  for (const std::string& item : items) {
    stand_ins.try_emplace(lower_case(std::filesystem::path(item).filename().string()), item);
  }
  select(rows, find_key("machine"), [&](std::string& value) {
    const auto found = stand_ins.find(lower_case(value));
    if (found != stand_ins.end()) value = found->second;
    return found != stand_ins.end();
  });
  const std::set<std::string> used = all_stated(rows, "machine");
  const auto states_machine = [](const ImportedRow& row) { return row.values.contains("machine"); };
  if (!std::ranges::all_of(rows, states_machine)) return;
  for (const std::string& item : items) {
    if (!used.contains(item)) notes.push_back(fmt::format("--machine {} got no row", item));
  }
}

/// Fills in the values that are implied for a two-rank benchmark or a barrier.
void add_implied_values(ImportedRow& row) {
  if (is_between_two(row)) {
    row.values.try_emplace("ranks", "2");
    row.values.try_emplace("algorithm", "auto");
  }
  const std::string op = lower_case(stated(row, "op"));
  const auto is_one_sided = [&](const Op* one) { return one->name() == op && one->is_one_sided(); };
  if (row.from_log && std::ranges::any_of(all_ops(), is_one_sided))
    row.values.try_emplace("ranks", "2");
  if (op == "barrier" || op == "ibarrier") row.values.try_emplace("bytes", "0");
}

void supply(Rows& rows, const Key& key, const Items& items) {
  std::map<std::string, std::size_t> turns;
  for (const ImportedRow& row : rows) {
    if (!row.values.contains(key.name)) turns.try_emplace(row.table, turns.size());
  }
  if (!turns.empty() && items.size() > 1 && items.size() != turns.size()) {
    throw InputError(
        "--{0} has {1} different values for the {2} table(s) that do not state it, such as {3}; "
        "give one, or one for each, or put a line '# shmsim: {0}=VALUE' before each table of a log",
        key.name, items.size(), turns.size(), turns.begin()->first);
  }
  for (ImportedRow& row : rows) {
    if (row.values.contains(key.name)) continue;
    row.values.emplace(key.name, items[turns.at(row.table) % items.size()]);
  }
}

/// Adds a row's settings, `KEY=VALUE;...`, except for keys that `--set` has already given.
void add_settings(Case& asked, const std::string& settings) {
  const auto key_of = [](const InputValue& setting) { return split(setting.text, '=').front(); };
  const std::vector<InputValue> given = std::exchange(asked.settings, {});
  for (const std::string_view text : split(settings, ';')) {
    if (text.empty()) continue;
    const InputValue setting = item_of(find_key("set"), std::string(text));
    if (std::ranges::count(given, key_of(setting), key_of) == 0) asked.settings.push_back(setting);
  }
  asked.settings.insert(asked.settings.end(), given.begin(), given.end());
}

void assign(Case& asked, std::string_view name, const std::string& value) {
  if (name == "settings") {
    add_settings(asked, value);
  } else {
    const Key& key = find_key(name);
    key.assign(asked, item_of(key, name == "library" ? lower_case(value) : value));
  }
}

Case case_of(const ImportedRow& row, Case asked) {
  if (!row.values.contains("bytes")) throw InputError("the size is missing; give --bytes");
  if (!row.values.contains("op")) throw InputError("the operation is missing; give --op");
  if (!row.values.contains("ranks") && !row.values.contains("ppn")) {
    throw InputError("the file does not say how many ranks ran; give --ranks");
  }
  for (const auto& entry : row.values) {
    blaming(entry.first, [&] { assign(asked, entry.first, entry.second); });
  }
  if (asked.ranks_per_node > 0 && asked.ranks > asked.nodes * asked.ranks_per_node) {
    throw InputError("{} ranks do not fit on {} node(s) with {} each; see --nodes and --ppn",
                     asked.ranks, asked.nodes, asked.ranks_per_node);
  }
  return asked;
}

bool has_all_ranks(const Scenario& options, const Key& key) {
  return key.takes_all && std::ranges::count(options.items(key.name), "all") > 0;
}

/// Keeps the rows that fill their nodes or have a listed count, and gives a row whose count is
/// `all` its number. Whether a row is full depends on its machine and placement, so this comes
/// last.
void select_full_nodes(Rows& rows, const Key& key, const Scenario& options,
                       const Registry& registry) {
  Resolver resolver(registry, Backend::simulated);
  const Case blank = blank_cases(options, registry).front();
  const Items listed = options.items(key.name);
  Rows kept;
  for (ImportedRow& row : rows) {
    const Case asked = blaming(row.origin, [&] { return case_of(row, blank); });
    const int full = full_rank_count(asked, resolver.machine_of(asked)->topology());
    if (asked.ranks == all_ranks) row.values["ranks"] = std::to_string(full);
    const int count = key.name == "ranks" ? asked.ranks : asked.ranks / asked.nodes;
    const bool is_listed = std::ranges::count(listed, std::to_string(count)) > 0;
    if (asked.ranks == all_ranks || asked.ranks == full || is_listed ||
        (row.from_log && is_between_two(row))) {
      kept.push_back(std::move(row));
    }
  }
  if (kept.empty()) throw InputError("--{} selects no row, since none fills its nodes", key.name);
  rows = std::move(kept);
}

std::vector<std::string> omissions_of(const ImportedResults& imported) {
  std::vector<std::string> notes;
  notes.reserve(imported.left_out.size() + 1);
  for (const auto& [reason, count] : imported.left_out) {
    notes.push_back(fmt::format("left out {} {}", counted(count, "row"), reason));
  }
  if (const std::set<std::string>& ignored = imported.ignored_columns; !ignored.empty()) {
    notes.push_back(fmt::format("ignored the column{} {}", ignored.size() == 1 ? "" : "s",
                                fmt::join(ignored, ", ")));
  }
  return notes;
}

/// Keeps the rows that the options select, and gives them the values that they lack.
void apply_options(Rows& rows, const Scenario& options, const Registry& registry,
                   std::vector<std::string>& notes) {
  const auto note_unselected = [&](const Key& key, std::size_t before) {
    if (rows.size() == before) return;
    notes.push_back(fmt::format("left out {} that --{} does not select",
                                counted(before - rows.size(), "row"), key.name));
  };
  std::vector<const Key*> given = case_keys();
  std::erase_if(given, [&](const Key* key) {
    const bool any = key->name == "algorithm" && options.items(key->name) == Items{"all"};
    return any || !options.given(key->name);
  });
  for (const Key* key : given) {
    const std::size_t before = rows.size();
    if (key->name == "machine") {
      select_machines(rows, options.items(key->name), notes);
    } else if (!has_all_ranks(options, *key)) {
      select_by_value(rows, *key, options.items(key->name));
    }
    note_unselected(*key, before);
  }
  if (options.items("op").size() == 1 && options.given("op")) {
    supply(rows, find_key("op"), options.items("op"));
  }
  std::ranges::for_each(rows, add_implied_values);
  for (const Key* key : given) supply(rows, *key, options.items(key->name));
  for (const Key* key : given) {
    const std::size_t before = rows.size();
    if (has_all_ranks(options, *key)) select_full_nodes(rows, *key, options, registry);
    note_unselected(*key, before);
  }
}

}  // namespace

std::vector<Case> blank_cases(Scenario options, const Registry& registry) {
  for (const Key* key : case_keys()) {
    if (options.given(key->name) && !key->preset.empty()) {
      options.set_option(key->name, {std::string(key->preset)});
    }
  }
  if (options.given("ppn")) options.set_option("ppn", {"2"});
  if (options.items("iterations").size() > 1) throw InputError("--iterations takes one value here");
  options.set_option("bytes", {"0"});
  std::vector<Case> cases = options.cases(registry);
  for (Case& blank : cases) blank.ranks_per_node = 0;
  return cases;
}

ResolvedCase Observation::resolve(Resolver& resolver) const {
  return blaming(origin, [&] { return resolver.resolve_one(asked); });
}

Observations observations_of(ImportedResults imported, const Scenario& options,
                             const Registry& registry) {
  Observations observations{.notes = omissions_of(imported)};
  std::vector<std::string>& notes = observations.notes;
  Rows& rows = imported.rows;
  if (rows.empty()) {
    if (!imported.matrices.empty()) return observations;
    throw InputError("the files hold no row to use{}{}", notes.empty() ? "" : ": ",
                     fmt::join(notes, "; "));
  }

  apply_options(rows, options, registry, notes);

  const auto lacks_library = [](const ImportedRow& row) {
    return row.from_log && !row.values.contains("library");
  };
  if (std::ranges::any_of(rows, lacks_library)) {
    notes.emplace_back(
        "OSU and IMB do not say which MPI library ran; without --library, it is shmsim");
  }
  for (const Case& blank : blank_cases(options, registry)) {
    if (observations.rows.size() + rows.size() > max_cases) {
      throw InputError("--set multiplies the rows past the limit of {}", max_cases);
    }
    for (const ImportedRow& row : rows) {
      observations.rows.push_back({blaming(row.origin, [&] { return case_of(row, blank); }),
                                   row.latency_us, row.origin, row.extremes});
    }
  }
  return observations;
}

}  // namespace shmsim
