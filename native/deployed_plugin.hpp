// The file of a plugin that was compiled for real MPI jobs.
//
// It is a shared object followed by a trailer, which the dynamic loader ignores. The trailer says
// which headers the object was compiled with, and what it was checked for. A job can thus refuse a
// stale, damaged or foreign file before it runs any of its code.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace shmsim::native {

/// The calls for which a plugin has passed its checks.
struct Coverage {
  std::set<int> ranks;
  std::size_t max_bytes = 0;  ///< Of a vector, or of one block where each rank has its own.
};

struct DeployedPlugin {
  std::filesystem::path file;
  /// Absent if the plugin is only being timed, and so may take every call unchecked.
  std::optional<Coverage> coverage;
  std::string digest;  ///< Of the whole file.
};

/// Returns the contents of the file for a compiled plugin.
std::string deployed_contents(const std::filesystem::path& object,
                              const std::optional<Coverage>& coverage);

/// Throws InputError unless the file is intact, and was made for this build's headers.
DeployedPlugin read_deployed_plugin(const std::filesystem::path& file);

}  // namespace shmsim::native
