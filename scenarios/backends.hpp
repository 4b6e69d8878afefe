// The algorithms and queue designs that run on both back ends.
#pragma once

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// Every algorithm and queue design that ships with shmsim. More can be added to it.
Registry built_in_registry();

}  // namespace shmsim
