// The algorithms that run on both back ends.
#pragma once

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// Every algorithm that ships with shmsim. More can be added to it.
Registry built_in_registry();

}  // namespace shmsim
