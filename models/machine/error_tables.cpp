#include "shmsim/models/machine/error_tables.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr std::array<std::string_view, 2> row_kinds{"fitted", "held_back"};

enum class ErrorKey : std::uint8_t { rows, median_pct, p90_pct, range, most_ranks, ops, model };
constexpr std::array<std::string_view, 7> error_keys{"rows",       "median_pct", "p90_pct", "range",
                                                     "most_ranks", "ops",        "model"};
/// Files of version 1 may describe an error's rows with these. Such an error has no range, so
/// nothing depends on them.
constexpr std::array<std::string_view, 5> version_1_keys{"ranks", "bytes", "placements",
                                                         "algorithms", "settings"};

double parse_percent(std::string_view text) {
  const double percent = parse_number(text);
  if (percent < 0) throw InputError("{} is negative, and an error is given without its sign", text);
  return percent;
}

int parse_positive(std::string_view text) {
  return static_cast<int>(parse_integer(text, 1, 1'000'000'000));
}

ErrorRange parse_error_range(const TomlEntry& entry) {
  if (entry.values.size() == 2) {
    const ErrorRange range{parse_number(entry.values[0]), parse_number(entry.values[1])};
    if (0 < range.low && range.low <= range.high) return range;
  }
  throw InputError("range is given as [LOW, HIGH], two positive values of measured / predicted");
}

void read(ErrorKey key, const TomlEntry& entry, ObservedError& seen) {
  switch (key) {
    case ErrorKey::rows: seen.error.rows = parse_positive(entry.value()); break;
    case ErrorKey::median_pct: seen.error.median_pct = parse_percent(entry.value()); break;
    case ErrorKey::p90_pct: seen.error.p90_pct = parse_percent(entry.value()); break;
    case ErrorKey::range: seen.error.range = parse_error_range(entry); break;
    case ErrorKey::most_ranks: seen.error.most_ranks = parse_positive(entry.value()); break;
    case ErrorKey::ops: seen.ops = {entry.values.begin(), entry.values.end()}; break;
    case ErrorKey::model: seen.model = entry.value(); break;
  }
}

/// Removes and returns the last part of a dotted name. Names are parsed from the end because the
/// first part, the library's name, may itself contain dots.
std::string_view pop_part(std::string_view& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) {
    throw InputError(
        "an error is given as GROUP.fitted or GROUP.held_back, under [errors.\"LIBRARY\"]");
  }
  return std::exchange(path, path.substr(0, dot)).substr(dot + 1);
}

ObservedError named_by(std::string_view table) {
  std::string_view path = table.substr(errors_prefix.size());
  const bool held_back = parse_enum<int>("kind of rows", pop_part(path), row_kinds) == 1;
  const std::string group(pop_part(path));
  return {std::string(path), group, held_back};
}

}  // namespace

ObservedError parse_error_table(std::string_view table, std::span<const TomlEntry> entries,
                                ObservedError seen) {
  std::set<ErrorKey> missing{ErrorKey::rows, ErrorKey::median_pct, ErrorKey::p90_pct};
  std::string_view origin = table;
  for (const TomlEntry& entry : entries) {
    if (entry.table != table) continue;
    origin = entry.origin;
    if (std::ranges::count(version_1_keys, entry.key) > 0) continue;
    blaming(origin, [&] {
      const auto key = parse_enum<ErrorKey>("key", entry.key, error_keys);
      read(key, entry, seen);
      missing.erase(key);
    });
  }
  if (!missing.empty()) {
    throw InputError("{}: each error needs median_pct, p90_pct and rows", origin);
  }
  return seen;
}

std::vector<ObservedError> parse_error_tables(std::span<const TomlEntry> entries) {
  std::vector<ObservedError> errors;
  std::set<std::string_view> tables;
  for (const TomlEntry& entry : entries) {
    if (!tables.insert(entry.table).second) continue;
    ObservedError named = blaming(entry.origin, [&] { return named_by(entry.table); });
    errors.push_back(parse_error_table(entry.table, entries, std::move(named)));
  }
  return errors;
}

std::string format_error_table(const ObservedError& seen) {
  const auto& [median_pct, p90_pct, rows, range, most_ranks] = seen.error;
  std::string text =
      fmt::format("{{ rows = {}, median_pct = {:.1f}, p90_pct = {:.1f}", rows, median_pct, p90_pct);
  if (range) text += fmt::format(", range = [{:.4g}, {:.4g}]", range->low, range->high);
  if (most_ranks > 0) text += fmt::format(", most_ranks = {}", most_ranks);
  if (!seen.ops.empty()) text += ", ops = " + format_toml_names(seen.ops);
  if (!seen.model.empty()) text += ", model = " + toml_string(seen.model);
  return text + " }";
}

std::string format_error_tables(std::span<const ObservedError> errors) {
  std::map<std::string, std::string> lines;
  for (const ObservedError& seen : errors) {
    lines[seen.library] += fmt::format(
        "{}.{} = {}\n", seen.group, name_of(seen.held_back, row_kinds), format_error_table(seen));
  }
  std::string text;
  for (const auto& [library, of_library] : lines) {
    text += fmt::format("\n[{}{}]\n{}", errors_prefix, toml_string(library), of_library);
  }
  return text;
}

std::string format_toml_names(const std::set<std::string>& names) {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), toml_string);
  return fmt::format("[{}]", fmt::join(quoted, ", "));
}

}  // namespace shmsim
