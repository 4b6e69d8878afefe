// The options of Slurm and of the MPI launchers, which users type out of habit.
#pragma once

#include <string_view>

namespace shmsim {

/// Throws InputError, with what to give instead, if `typed` is such an option. It may be written
/// without its dashes, as the key of a file is.
void refuse_foreign_option(std::string_view typed);

}  // namespace shmsim
