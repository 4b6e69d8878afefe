// Random point-to-point traffic, which takes a queue through states that benchmarks seldom reach.
#pragma once

#include <random>

#include "shmsim/tools/check/calls.hpp"

namespace shmsim {

enum class Sources : bool { named, any };

/// In this call each rank starts all its sends at once, to a few ranks that may include itself. One
/// pair's messages go round their queue twice. The receivers take one message at a time, so queues
/// fill up and messages arrive unexpected. Most are short; the others have one of `sizes`.
CheckedCall draw_traffic(const Messaging& messaging, int ranks,
                         const std::vector<std::size_t>& sizes, Sources sources,
                         std::mt19937_64& random);

}  // namespace shmsim
