// The only header that a `--plugin` file needs. docs/extending.md is the tutorial.
#pragma once

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/pieces.hpp"
#include "shmsim/scenarios/both_backends.hpp"

/// The plugin defines this, outside any namespace, and adds its algorithms in it.
extern "C" void shmsim_plugin(shmsim::Registry& registry);
