// Chooses the rows that a fit uses, and their weights.
//
// A series is a set of rows that differ only in ranks and size. Their errors are correlated, so all
// long series have the same total weight. A short series weighs less, in proportion to its length.
// Rows that are costly to simulate are drawn less often, and weigh more when they are.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shmsim/tools/measurements/observations.hpp"

namespace shmsim {

struct WeightedRow {
  Observation row;
  double weight;
};

/// Returns at most `count` rows. Any prefix of the result is spread over the machines and
/// libraries, over their series, and within each series over ranks and sizes. Throws InputError if
/// a row is not a valid case.
std::vector<WeightedRow> draw_sample(std::span<const Observation> rows, std::size_t count,
                                     std::uint64_t seed, Resolver& resolver);

}  // namespace shmsim
