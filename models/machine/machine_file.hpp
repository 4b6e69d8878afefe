// The machine file: a complete description of a machine in TOML. docs/machines.md gives the format.
#pragma once

#include <string>
#include <string_view>

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

/// `source` names the file in error messages. It also names the machine if the file gives no name.
/// Throws InputError.
Machine parse_machine_file(std::string_view text, std::string_view source);

/// Writes every parameter, so that the file keeps its meaning if the defaults change.
std::string format_machine_file(const Machine& machine);

}  // namespace shmsim
