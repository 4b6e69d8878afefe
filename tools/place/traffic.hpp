// Who sends how much to whom.
#pragma once

#include <filesystem>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

inline constexpr int max_placed_ranks = 1024;

/// What each rank reads of what another has written, in one call of a simulated case. So messages,
/// shared buffers and flags all count, whichever way they travel.
TrafficMatrix traffic_of(ResolvedCase resolved);

/// Reads delimited text with a row for each sender, which may have a row and a column of labels.
/// Throws InputError.
TrafficMatrix read_traffic(const std::filesystem::path& path);

}  // namespace shmsim
