// Adds users' algorithms to a registry. Only the command line names them: no file of data does.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

struct Plugin {
  std::vector<const Algorithm*> algorithms;  ///< Those that it added.
  std::string digest;                        ///< Of its sources and its compiler.
};

/// Its code stays for the life of the process, which from now on ends with a message and status 1
/// if it crashes. Throws InputError.
Plugin load_plugin(const std::filesystem::path& source, Registry& registry);

/// What to tell someone who has loaded a plugin, if a worker or a rank crashed. Otherwise nothing.
std::vector<std::string> advice_on_crashes(const std::vector<std::string>& failures);

}  // namespace shmsim
