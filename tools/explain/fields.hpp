// Formats explanations as CSV and JSON. docs/tuning.md describes each field.
#pragma once

#include <span>
#include <string>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

/// The rows of `simulate`, with the completion time and the terms of the latency.
Grid grid_of(std::span<const Explanation> explanations);

/// An array with an object for each case. It holds the case's row of `grid_of`, and all further
/// details.
std::string format_json(std::span<const Explanation> explanations);

}  // namespace shmsim
