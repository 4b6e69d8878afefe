#include "shmsim/models/machine/error_tables.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr std::array<std::string_view, 2> row_kinds{"fitted", "held_back"};

/// The keys of `ErrorSummary` come first, then those of `ErrorScope`.
enum class Key : std::uint8_t {
  median_pct,
  p90_pct,
  rows,
  model,
  ranks,
  bytes,
  placements,
  algorithms,
  settings
};
constexpr std::array<std::string_view, 9> key_names{"median_pct", "p90_pct",    "rows",
                                                    "model",      "ranks",      "bytes",
                                                    "placements", "algorithms", "settings"};
constexpr std::size_t summary_keys = 3;

double parse_percent(std::string_view text) {
  const double percent = parse_number(text);
  if (percent < 0) throw InputError("{} is negative, and an error is given without its sign", text);
  return percent;
}

ErrorScope::Range parse_range(const TomlEntry& entry) {
  if (entry.values.size() == 2) {
    const ErrorScope::Range range{parse_size(entry.values[0]), parse_size(entry.values[1])};
    if (range.least <= range.most) return range;
  }
  throw InputError("{} is given as [LEAST, MOST]", entry.key);
}

void read(Key key, const TomlEntry& entry, ErrorSummary& error, ErrorScope& scope) {
  const ErrorScope::Names names(entry.values.begin(), entry.values.end());
  switch (key) {
    case Key::median_pct: error.median_pct = parse_percent(entry.value()); break;
    case Key::p90_pct: error.p90_pct = parse_percent(entry.value()); break;
    case Key::rows:
      error.rows = static_cast<int>(parse_integer(entry.value(), 1, 1'000'000'000));
      break;
    case Key::model: scope.model = entry.value(); break;
    case Key::ranks: scope.ranks = parse_range(entry); break;
    case Key::bytes: scope.bytes = parse_range(entry); break;
    case Key::placements: scope.placements = names; break;
    case Key::algorithms: scope.algorithms = names; break;
    case Key::settings: scope.settings = names; break;
  }
}

/// Removes and returns the last part of a dotted name. Names are parsed from the end because the
/// first part, the library's name, may itself contain dots.
std::string_view pop_part(std::string_view& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) {
    throw InputError("an error is given as OP.fitted or OP.held_back, under [errors.\"LIBRARY\"]");
  }
  return std::exchange(path, path.substr(0, dot)).substr(dot + 1);
}

ObservedError named_by(std::string_view table) {
  std::string_view path = table.substr(errors_prefix.size());
  const bool held_back = parse_enum<int>("kind of rows", pop_part(path), row_kinds) == 1;
  const std::string op(pop_part(path));
  return {std::string(path), op, held_back};
}

/// Parses the table to which the entry `first` belongs.
ObservedError parse_table(const TomlEntry& first, std::span<const TomlEntry> entries) {
  ObservedError seen = blaming(first.origin, [&] { return named_by(first.table); });
  ErrorScope scope;
  std::set<Key> given;
  for (const TomlEntry& entry : entries) {
    if (entry.table != first.table) continue;
    blaming(entry.origin, [&] {
      const Key key = parse_enum<Key>("key", entry.key, key_names);
      read(key, entry, seen.error, scope);
      given.insert(key);
    });
  }
  if (given.size() == key_names.size()) {
    seen.scope = std::move(scope);
  } else if (given != std::set{Key::median_pct, Key::p90_pct, Key::rows}) {
    throw InputError("{}: each error needs median_pct, p90_pct and rows, and all or none of {}",
                     first.origin, fmt::join(std::span(key_names).subspan(summary_keys), ", "));
  }
  return seen;
}

std::string format_names(const ErrorScope::Names& names) {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), toml_string);
  return fmt::format("[{}]", fmt::join(quoted, ", "));
}

}  // namespace

std::vector<ObservedError> parse_error_tables(std::span<const TomlEntry> entries) {
  std::vector<ObservedError> errors;
  std::set<std::string_view> tables;
  for (const TomlEntry& entry : entries) {
    if (tables.insert(entry.table).second) errors.push_back(parse_table(entry, entries));
  }
  return errors;
}

std::string format_error_tables(std::span<const ObservedError> errors) {
  std::string text;
  for (const auto& [library, op, held_back, error, scope] : errors) {
    text += fmt::format("\n[{}{}.{}.{}]\nmedian_pct = {:.1f}\np90_pct = {:.1f}\nrows = {}\n",
                        errors_prefix, toml_string(library), op, name_of(held_back, row_kinds),
                        error.median_pct, error.p90_pct, error.rows);
    if (!scope) continue;
    text +=
        fmt::format("model = {}\nranks = [{}, {}]\nbytes = [{}, {}]\n", toml_string(scope->model),
                    scope->ranks.least, scope->ranks.most, scope->bytes.least, scope->bytes.most);
    text += fmt::format("placements = {}\nalgorithms = {}\nsettings = {}\n",
                        format_names(scope->placements), format_names(scope->algorithms),
                        format_names(scope->settings));
  }
  return text;
}

}  // namespace shmsim
