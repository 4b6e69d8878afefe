// Where the program keeps files from one command to the next, as the XDG directories say.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace shmsim {

struct UserFolder {
  const char* variable;
  const char* within_home;  ///< If that is not set.
};
inline constexpr UserFolder user_cache{"XDG_CACHE_HOME", ".cache"};
inline constexpr UserFolder user_state{"XDG_STATE_HOME", ".local/state"};

/// Creates it if need be, and clears it of files that were written over 30 days ago. What is in it
/// is trusted, so this throws InputError unless only this user can enter it.
std::filesystem::path private_folder(const UserFolder& parent, std::string_view name);

/// Empty if it is not set.
std::string environment(const char* variable);

}  // namespace shmsim
