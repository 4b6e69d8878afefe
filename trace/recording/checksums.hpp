// OTF2 notices little damage by itself, so a recording lists the length and CRC-32 of each file.
#pragma once

#include "shmsim/trace/recording/definitions.hpp"

namespace shmsim::recording {

/// Throws RunError.
void write_checksums(const std::filesystem::path& directory, int ranks);

/// As `read_definitions`, once every file has been found whole. Version 1 has no checksums.
Definitions read_checked_definitions(const std::filesystem::path& directory);

}  // namespace shmsim::recording
