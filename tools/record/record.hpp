// The command `record`.
#pragma once

#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// Runs the command with the recorder preloaded. The directory must be new or empty, and nothing of
/// shmsim's stays in it if the recording fails. `mpi` is a compiler wrapper, one of `mpi_names`, or
/// empty. Throws InputError or RunError.
Report record_application(const std::vector<std::string>& command,
                          const std::filesystem::path& directory, const std::string& mpi);

}  // namespace shmsim
