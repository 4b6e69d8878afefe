// Formats a placement as the options of each MPI launcher.
#pragma once

#include <string>

#include "shmsim/models/machine/binding.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// A command each for Open MPI, MPICH and Slurm, to which the user adds the program.
Deployment deployment_of(const Machine& machine, const Bindings& bindings,
                         const std::string& rankfile);

/// The same as text. `rankfile` is empty if none was written.
std::string launcher_options(const Machine& machine, const Bindings& bindings,
                             const std::string& rankfile);

}  // namespace shmsim
