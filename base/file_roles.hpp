// Prevents a command from overwriting one of its input files, in whichever order the two are noted.
#pragma once

#include <filesystem>

namespace shmsim {

// Each throws InputError if the file has already been noted in the other role.
void note_input(const std::filesystem::path& path);
void note_output(const std::filesystem::path& path);

}  // namespace shmsim
