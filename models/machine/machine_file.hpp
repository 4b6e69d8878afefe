// The machine file: a description of a machine in TOML. docs/machines.md gives the format.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

/// Loads the machine that a file names under `include` or `relative`.
using MachineLoader = std::function<Machine(std::string_view name)>;

/// Reads a file of any version. `source` names the file in error messages. It also names the
/// machine if the file gives no name. Throws InputError.
Machine parse_machine_file(
    std::string_view text, std::string_view source,
    const MachineLoader& load = [](std::string_view name) { return load_machine(name); });

/// Writes every parameter, so that the file needs no other, and keeps its meaning if the defaults
/// or its relative change.
std::string format_machine_file(const Machine& machine);

/// A file with only the machine's name and tables. It takes all else from the machine `included`.
std::string format_tables_file(const Machine& machine, std::string_view included);

}  // namespace shmsim
