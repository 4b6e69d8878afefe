// The machine file: one TOML text that holds all of a machine. docs/machines.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

/// `source` names the file in messages, and the machine if the file does not. Throws InputError.
Machine parse_machine_file(std::string_view text, std::string_view source);

/// With every parameter, so that the file means the same after the defaults have changed.
std::string format_machine_file(const Machine& machine);

}  // namespace shmsim
