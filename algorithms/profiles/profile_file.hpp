// Loads a profile by name, or from a user's file such as `tune` writes.
#pragma once

#include <filesystem>

#include "shmsim/algorithms/profiles/profile.hpp"

namespace shmsim {

/// A built-in profile, or a `.toml` file whose path is relative to `directory`. Throws
/// InputError.
Profile load_profile(std::string_view name, const std::filesystem::path& directory = {});

}  // namespace shmsim
