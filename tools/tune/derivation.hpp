// Derives the decision tables of shmsim's own library from a machine.
#pragma once

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// Simulates the built-in algorithms on the machine, and takes the one whose slowest rank is
/// fastest at each size and rank count. Throws RunError.
DecisionTables derive_tables(const Machine& machine, int workers,
                             const OnProgress& on_progress = {});

/// Does the same for a library that uses XPMEM. The machine's present rules follow the new ones.
DecisionTables derive_xpmem_tables(const Machine& machine, int workers,
                                   const OnProgress& on_progress = {});

}  // namespace shmsim
