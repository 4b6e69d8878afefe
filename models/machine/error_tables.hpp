// Observed errors as TOML tables. docs/machines.md describes those of a machine file.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/toml_entries.hpp"
#include "shmsim/models/machine/observed_error.hpp"

namespace shmsim {

inline constexpr std::string_view errors_prefix = "errors.";

/// Parses the tables `errors.LIBRARY.GROUP.KIND`. The table name of every entry must start with
/// `errors_prefix`. Throws InputError.
std::vector<ObservedError> parse_error_tables(std::span<const TomlEntry> entries);
std::string format_error_tables(std::span<const ObservedError> errors);

/// Adds the keys of one table to `seen`. Throws InputError.
ObservedError parse_error_table(std::string_view table, std::span<const TomlEntry> entries,
                                ObservedError seen = {});
/// The keys of one table, on one line.
std::string format_error_table(const ObservedError& seen);

std::string format_toml_names(const std::set<std::string>& names);

}  // namespace shmsim
