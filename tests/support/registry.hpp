#pragma once

#include "shmsim/scenarios/backends.hpp"

namespace shmsim::test {

/// The built-in algorithms. It outlives every library that a test makes.
inline const Registry& registry() {
  static const Registry built_in = built_in_registry();
  return built_in;
}

}  // namespace shmsim::test
