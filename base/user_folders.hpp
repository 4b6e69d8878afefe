// The folders in which the program keeps files between commands, following the XDG specification.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shmsim {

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
