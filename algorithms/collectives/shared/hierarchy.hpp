#pragma once

#include "shmsim/algorithms/registry.hpp"

namespace shmsim::collectives {

void add_hierarchical(Registry& registry);

}  // namespace shmsim::collectives
