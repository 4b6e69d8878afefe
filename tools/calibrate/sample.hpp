// Chooses the rows that a fit uses, and their weights.
//
// A series is a set of rows that differ only in ranks and size. Their errors are correlated, so all
// long series have the same total weight. A short series weighs less, in proportion to its length.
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

/// Returns at most `count` rows. Any prefix of the result is spread over the series in proportion
/// to their weights, and within each series over ranks and sizes.
std::vector<WeightedRow> draw_sample(std::span<const Observation> rows, std::size_t count,
                                     std::uint64_t seed);

}  // namespace shmsim
