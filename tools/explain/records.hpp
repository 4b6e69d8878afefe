// Explanations for scripts to read. docs/tuning.md describes each field.
#pragma once

#include <span>
#include <string>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

/// The rows of `simulate`, with the completion time and the terms of the latency.
Grid grid_of(std::span<const Explanation> explanations);

/// An array with an object for each case: its row of that grid, and all else that is known.
std::string format_json(std::span<const Explanation> explanations);

}  // namespace shmsim
