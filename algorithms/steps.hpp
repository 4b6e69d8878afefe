// Compositions: algorithms with parameters that name others as their steps.
#pragma once

#include <string>
#include <vector>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

bool has_steps(const Algorithm& algorithm);

/// Those that suit any step: they have no steps of their own, and take a group of any size.
std::vector<std::string> plain_algorithms(const Registry& registry, Collective collective);

}  // namespace shmsim
