// Finds where a library's own choices surprise: cliffs, and collectives that lose to their parts.
#pragma once

#include <optional>

#include "shmsim/tools/tune/verdict.hpp"

namespace shmsim {

/// Searches two neighbouring sizes for one element that makes a call take far longer.
std::optional<Flag> byte_cliff(Stopwatch& stopwatch, std::size_t site, std::size_t low,
                               std::size_t high);

/// Whether the last of `ranks` costs far more than its share. The times are with and without it.
std::optional<Flag> rank_cliff(int ranks, double time, double time_without);

/// Träff, Gropp and Thakur, "Self-Consistent MPI Performance Guidelines", 2010: a collective should
/// not be slower than others that do its work together. Those are simulated as one call.
std::vector<Flag> losses_to_parts(Stopwatch& stopwatch, std::size_t site, std::size_t bytes);

}  // namespace shmsim
