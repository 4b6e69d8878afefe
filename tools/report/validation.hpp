// What a prediction may claim of its own accuracy. docs/machines.md gives the rules.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// The least scope that holds all the cases. They share a machine and a library, each is on one
/// node, and there is at least one.
ErrorScope scope_of(std::span<const ResolvedCase* const> cases);

// These are empty for native cases.

/// Whether the machine is calibrated, and how its parameters were obtained.
std::string calibration_note(const ResolvedCase& resolved);

/// The errors seen on cases like this one, or "not validated" and what sets it apart from them.
std::string validation_of(const ResolvedCase& resolved);

/// The same as lines that name the operation, the library and the machine. Cases share a line if
/// they have the same errors, or lack them for the same reason.
std::vector<std::string> validation_notes(std::span<const ResolvedCase* const> cases);

}  // namespace shmsim
