// The collective algorithms that are built from messages. docs/algorithms.md lists them.
#pragma once

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

void add_message_algorithms(Registry& registry);

}  // namespace shmsim
