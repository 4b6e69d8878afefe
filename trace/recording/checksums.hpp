// OTF2 detects little corruption by itself, so a recording lists each file's length and CRC-32.
#pragma once

#include "shmsim/trace/recording/definitions.hpp"

namespace shmsim::recording {

/// Throws RunError.
void write_checksums(const std::filesystem::path& directory, int ranks);

/// Verifies each file's checksum, then calls `read_definitions`. Version 1 and Score-P's traces
/// have no checksums.
Definitions read_checked_definitions(const std::filesystem::path& directory);

}  // namespace shmsim::recording
