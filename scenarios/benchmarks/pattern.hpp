// Arbitrary but repeatable vectors, cheap enough to check megabytes from every rank.
//
// A vector repeats a period of 1021 elements. That is a prime, so no block or chunk that is out of
// place looks right, and the reduction of long vectors follows from that of their periods.
#pragma once

#include <cstdint>

#include "shmsim/algorithms/memory.hpp"
#include "shmsim/algorithms/reduction.hpp"

namespace shmsim {

/// The period of the vector that `from` has for `to`. Floating-point values are small whole
/// numbers, so that their sum does not depend on its order.
ConstBytes period_of(Type type, int from, int to, std::uint32_t seed);

/// Fills `to` with repeats of `period`, less their first `skipped` bytes.
void tile(Bytes to, ConstBytes period, std::size_t skipped = 0);

}  // namespace shmsim
