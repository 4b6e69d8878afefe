// A placement, as each launcher is told it.
#pragma once

#include <string>

#include "shmsim/models/machine.hpp"

namespace shmsim {

/// For the node on which `mpirun` is started.
std::string format_rankfile(const Placement& placement);

/// A line each for Open MPI, MPICH and Slurm. `rankfile` is empty if none was written.
std::string launcher_options(const Machine& machine, const Placement& placement,
                             const std::string& rankfile);

}  // namespace shmsim
