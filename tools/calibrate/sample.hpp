// Which rows a fit uses, and how much each counts.
//
// A series is the rows that differ in ranks and size alone. Their errors go together, so series
// weigh the same however long they are; only a short one weighs less, in proportion.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shmsim/tools/measurements/observations.hpp"

namespace shmsim {

struct Drawn {
  Observation row;
  double weight;
};

/// At most `count` rows. Any first part of them is spread over the series by their weights, and
/// within each series over ranks and sizes.
std::vector<Drawn> draw_sample(std::span<const Observation> rows, std::size_t count,
                               std::uint64_t seed);

}  // namespace shmsim
