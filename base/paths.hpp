// Where the program finds the files that go with it, and where it keeps files between commands.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace shmsim {

// These look in the build tree, or wherever the program was installed or moved.

/// Finds a helper: `shmsim-simgrid`, or a library that an MPI job preloads.
std::optional<std::filesystem::path> find_helper(std::string_view name);

/// The folder to which `#include <shmsim/...>` is relative.
std::optional<std::filesystem::path> find_headers();

/// A folder of the XDG specification.
struct UserFolder {
  const char* variable;
  const char* within_home;  ///< The path under $HOME to use if `variable` is not set.
};
inline constexpr UserFolder user_cache{"XDG_CACHE_HOME", ".cache"};
inline constexpr UserFolder user_state{"XDG_STATE_HOME", ".local/state"};

/// Creates the folder if needed, and removes files that were last written over 30 days ago. Its
/// contents are trusted, so this throws InputError unless only this user can access it.
std::filesystem::path private_folder(const UserFolder& parent, std::string_view name);

/// The value of an environment variable, or an empty string if it is not set.
std::string environment(const char* variable);

}  // namespace shmsim
