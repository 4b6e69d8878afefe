// Finds the files that go with the program, in its build tree or wherever it was installed or
// moved.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace shmsim {

/// Finds a helper: `shmsim-simgrid`, or a library that an MPI job preloads.
std::optional<std::filesystem::path> find_helper(std::string_view name);

/// The folder to which `#include <shmsim/...>` is relative.
std::optional<std::filesystem::path> find_headers();

}  // namespace shmsim
