// Adds users' algorithms and queues to a registry. Only the command line can name a plugin, never a
// data file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

struct Plugin {
  Additions additions;
  std::string digest;  ///< Covers its sources and its compiler.
};

/// The plugin is never unloaded. After this call, a crash ends the process with a message and
/// status 1. Throws InputError.
Plugin load_plugin(const std::filesystem::path& source, Registry& registry);

/// Returns advice for a plugin's author if any failure is the crash of a worker or a rank.
std::vector<std::string> advice_on_crashes(const std::vector<std::string>& failures);

}  // namespace shmsim
