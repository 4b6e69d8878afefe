// The command `record`.
#pragma once

#include "shmsim/tools/record/preload.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// Runs the command with the recorder preloaded. The directory must be new or empty, and nothing of
/// shmsim's stays in it if the recording fails. Throws InputError or RunError.
Report record_application(const std::vector<std::string>& command,
                          const std::filesystem::path& directory, std::optional<Mpi> mpi);

}  // namespace shmsim
