// The communication matrix: how many bytes each rank sends to each other rank.
#pragma once

#include <filesystem>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

inline constexpr int max_placed_ranks = 1024;

/// Simulates one call of the case, and counts the bytes that each rank reads after another has
/// written them. So messages, shared buffers and flags all count, whatever the protocol.
TrafficMatrix traffic_of(ResolvedCase resolved);

/// Reads delimited text with a row for each sender, which may have a row and a column of labels.
/// Throws InputError.
TrafficMatrix read_traffic(const std::filesystem::path& path);

}  // namespace shmsim
