// Composite algorithms, whose parameters name other algorithms to run as their steps.
#pragma once

#include <string>
#include <vector>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

bool has_steps(const Algorithm& algorithm);

/// The algorithms that can serve as any step. They have no steps of their own, and accept a group
/// of any size.
std::vector<std::string> plain_algorithms(const Registry& registry, Collective collective);

}  // namespace shmsim
