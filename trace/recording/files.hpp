// The files of a recording. Each rank writes its own archive, called a part, so that recording
// sends no messages. The parts are joined after the job.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

namespace shmsim::recording {

inline constexpr const char* archive_name = "traces";

/// The environment variable that tells the ranks where to record.
inline constexpr const char* directory_variable = "SHMSIM_RECORDING";

/// A command may start several MPI jobs, which are numbered from 1. The first is recorded in the
/// directory itself, and the others in folders inside it.
std::filesystem::path directory_of_job(const std::filesystem::path& directory, int job);
/// Reserves the next job number. Several jobs may do so concurrently.
int claim_job(const std::filesystem::path& directory);

std::filesystem::path part_of(const std::filesystem::path& directory, int rank);

/// Joins the parts into one archive, and removes them. Throws RunError if any is unfinished.
void join_parts(const std::filesystem::path& directory);

void remove_parts(const std::filesystem::path& directory);

/// The paths that a recording creates in its directory: the anchor file, the definitions, the
/// ranks' folder and the checksums.
std::array<std::filesystem::path, 4> archive_paths(const std::filesystem::path& directory);
std::filesystem::path events_file(const std::filesystem::path& directory, std::uint64_t rank);

}  // namespace shmsim::recording
