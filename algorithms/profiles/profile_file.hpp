// A user's own profile, such as `tune` writes.
#pragma once

#include <filesystem>

#include "shmsim/algorithms/profiles/profile.hpp"

namespace shmsim {

/// A built-in profile, or a `.toml` file whose path is relative to `directory`. A file includes one
/// built-in profile and goes by its name, since it is that library with other choices. Throws
/// InputError.
Profile load_profile(std::string_view name, const std::filesystem::path& directory = {});

}  // namespace shmsim
