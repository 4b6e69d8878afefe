// The tables `errors.LIBRARY.OP.KIND` of a machine file. docs/machines.md describes them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/toml_entries.hpp"
#include "shmsim/models/machine/observed_error.hpp"

namespace shmsim {

inline constexpr std::string_view errors_prefix = "errors.";

/// The table name of every entry must start with `errors_prefix`. Throws InputError.
std::vector<ObservedError> parse_error_tables(std::span<const TomlEntry> entries);

std::string format_error_tables(std::span<const ObservedError> errors);

}  // namespace shmsim
