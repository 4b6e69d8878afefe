// Arbitrary but repeatable vectors, cheap enough to check megabytes from every rank.
//
// A vector repeats a period of 1021 elements. That is a prime, so a misplaced block or chunk never
// looks correct. The expected reduction of long vectors is computed from their periods alone.
#pragma once

#include <cstdint>

#include "shmsim/algorithms/memory.hpp"
#include "shmsim/algorithms/reduction.hpp"

namespace shmsim {

/// One period of the vector that rank `from` sends to rank `to`. Floating-point values are small
/// whole numbers, so that their sum does not depend on the order of addition.
ConstBytes period_of(Type type, int from, int to, std::uint32_t seed);

/// Fills `to` with repeats of `period`, starting `skipped` bytes into the repeated sequence.
void tile(Bytes to, ConstBytes period, std::size_t skipped = 0);

}  // namespace shmsim
