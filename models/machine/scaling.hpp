// Carries parameters over from one machine to another. docs/machines.md gives the rules.
#pragma once

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

/// The parameters that the relative would have with this topology and data sheet.
MachineParameters scaled_parameters(const Machine& relative, const Topology& topology,
                                    const DataSheet& sheet);

/// The same for a machine without a relative, starting from a typical server.
MachineParameters typical_parameters(const Topology& topology, const DataSheet& sheet);

}  // namespace shmsim
