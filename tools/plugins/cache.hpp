// Compiles a plugin, unless this user has compiled the same before.
#pragma once

#include <filesystem>

namespace shmsim {

/// The shared object of `source`. It is used again for as long as the compiler, its options and the
/// text of every file that it read stay the same, and any number of processes may ask at once. The
/// compiler's messages go to standard error. The file's name is a digest of all that went into it.
/// Throws InputError.
std::filesystem::path compiled_plugin(const std::filesystem::path& source);

}  // namespace shmsim
