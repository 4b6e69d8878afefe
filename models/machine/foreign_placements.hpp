// The placements of other launchers, which users type out of habit.
#pragma once

#include <string_view>

namespace shmsim {

/// Throws InputError, with what to give instead, if `policy` is Slurm's or Intel MPI's, or a form
/// of `mpirun --map-by` that shmsim spells otherwise.
void refuse_foreign_placement(std::string_view policy);

}  // namespace shmsim
