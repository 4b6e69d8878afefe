// Compiles a plugin, and caches the result for the user.
#pragma once

#include <filesystem>

namespace shmsim {

/// Returns the shared object for `source`. It is reused while the compiler, its options and the
/// contents of every file that it read stay the same. The object's name is a digest of all these.
/// Any number of processes may call this at once. The compiler's messages go to standard error.
/// Throws InputError.
std::filesystem::path compiled_plugin(const std::filesystem::path& source);

}  // namespace shmsim
