// Finds anomalies in a library's default choices: sudden jumps in time (cliffs), and collectives
// that are slower than a composition of others.
#pragma once

#include <optional>

#include "shmsim/tools/tune/series_result.hpp"

namespace shmsim {

/// Bisects between two neighbouring sizes for a point where one more element makes a call much
/// slower.
std::optional<Anomaly> byte_cliff(SeriesTimer& timer, std::size_t config, std::size_t low,
                                  std::size_t high);

/// Finds a rank count at which one more rank adds far more than its share of time. `time` is for
/// `ranks` ranks, and `time_without` for one fewer.
std::optional<Anomaly> rank_cliff(int ranks, double time, double time_without);

/// A collective should not be slower than a composition of others that does the same work (Träff,
/// Gropp and Thakur, "Self-Consistent MPI Performance Guidelines", 2010). The composition is
/// simulated as one call.
std::vector<Anomaly> losses_to_parts(SeriesTimer& timer, std::size_t config, std::size_t bytes);

}  // namespace shmsim
