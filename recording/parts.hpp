// Each rank writes a part by itself, so recording sends no message. Afterwards they are joined.
#pragma once

#include <filesystem>

namespace shmsim::recording {

/// Names the directory to the ranks.
inline constexpr const char* directory_variable = "SHMSIM_RECORDING";

std::filesystem::path part_of(const std::filesystem::path& directory, int rank);

/// Makes one archive of the parts, and removes them. Throws RunError if any is unfinished.
void join_parts(const std::filesystem::path& directory);

void remove_parts(const std::filesystem::path& directory);

}  // namespace shmsim::recording
