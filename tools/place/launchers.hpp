// Formats a placement as the options of each MPI launcher.
#pragma once

#include <string>

#include "shmsim/models/machine/binding.hpp"
#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

/// A line each for Open MPI, MPICH and Slurm, to which the user adds the program. `rankfile` is
/// empty if none was written.
std::string launcher_options(const Machine& machine, const Bindings& bindings,
                             const std::string& rankfile);

}  // namespace shmsim
