// The command `deploy`: it checks plugins, and then compiles them for the preloaded collectives.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "shmsim/tools/check/check.hpp"

namespace shmsim {

/// Unless the user says otherwise, plugins are checked for every count of ranks and every size up
/// to these.
inline constexpr int usual_deployed_ranks = 16;
inline constexpr std::size_t usual_deployed_bytes = 4 * mib;

struct DeployOptions {
  CheckOptions check;
  std::size_t max_bytes = usual_deployed_bytes;
  std::filesystem::path directory;  ///< Where the files go. If empty, the current directory.
};

/// Writes nothing if a check fails. Throws InputError.
Report deploy_plugins(Scenario scenario, const Registry& registry, const DeployOptions& options,
                      const OnProgress& on_progress = {});

/// The commands that take a table into a real MPI job, with the plugins that it needs, if any.
/// `table` is quoted for a shell. The table names plugins for calls of up to `max_bytes` on
/// `ranks`.
std::vector<Instruction> deployment_commands(std::string_view table,
                                             const std::vector<std::string>& plugins,
                                             const std::set<int>& ranks, std::size_t max_bytes);

}  // namespace shmsim
