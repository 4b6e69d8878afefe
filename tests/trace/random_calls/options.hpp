// The command line.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bindings.hpp"

namespace random_calls {

struct Options {
  std::uint64_t seed = 0;
  int calls = 0;
  int max_bytes = 1 << 20;
  bool noncommutative = true;
  bool differing_types = true;
  bool junk = true;
  bool in_place = true;
  bool verbose = false;
  std::vector<Function> collectives;
  std::vector<Binding> bindings;
  Binding start_from = Binding::c;
};

/// On a mistake, prints the usage and exits with status 2.
Options parse_options(std::span<char*> words);

}  // namespace random_calls
