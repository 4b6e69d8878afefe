// Each rank writes a part by itself, so recording sends no message. Afterwards they are joined.
#pragma once

#include <filesystem>

namespace shmsim::recording {

/// Names the directory to the ranks.
inline constexpr const char* directory_variable = "SHMSIM_RECORDING";

/// A command may start several MPI jobs, which are numbered from 1. The first is recorded in the
/// directory itself, and the others in folders inside it.
std::filesystem::path directory_of_job(const std::filesystem::path& directory, int job);
/// Takes the next number, even while other jobs do.
int claim_job(const std::filesystem::path& directory);

std::filesystem::path part_of(const std::filesystem::path& directory, int rank);

/// Makes one archive of the parts, and removes them. Throws RunError if any is unfinished.
void join_parts(const std::filesystem::path& directory);

void remove_parts(const std::filesystem::path& directory);

}  // namespace shmsim::recording
