// Loads a compiled plugin into this process, which is shmsim or a rank of a real MPI job.
#pragma once

#include <filesystem>
#include <string>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim::native {

/// Runs the entry point of the shared object, which is never unloaded. `name` stands for the plugin
/// in messages. Throws InputError.
Additions load_plugin_object(const std::filesystem::path& object, const std::string& name,
                             Registry& registry);

}  // namespace shmsim::native
