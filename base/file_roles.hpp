// Keeps a command from writing over a file that it reads, whichever of the two it learns first.
#pragma once

#include <filesystem>

namespace shmsim {

// Both throw InputError if the file has the other role.
void note_input(const std::filesystem::path& path);
void note_output(const std::filesystem::path& path);

}  // namespace shmsim
