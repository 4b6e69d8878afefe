// Decides which recorded errors apply to a prediction. docs/machines.md gives the rules.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// The smallest scope that covers all the cases. There must be at least one case. All must share a
/// machine and a library, and run on one node.
ErrorScope scope_of(std::span<const ResolvedCase* const> cases);

// The following functions return nothing for native cases.

/// Whether the machine is calibrated, and how its parameters were obtained.
std::string calibration_note(const ResolvedCase& resolved);

/// The errors seen on cases like this one, or "not validated" and how the case differs from them.
std::string validation_of(const ResolvedCase& resolved);

/// Like `validation_of`, but as lines that name the operation, the library and the machine. Cases
/// share a line if they have the same errors, or lack them for the same reason.
std::vector<std::string> validation_notes(std::span<const ResolvedCase* const> cases);

}  // namespace shmsim
