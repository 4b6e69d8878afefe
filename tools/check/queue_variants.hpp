// The settings, besides its defaults, under which `check` tries a queue design.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim {

/// Returns lists of `KEY=VALUE` that the library's queue accepts: a rendezvous through the queue,
/// the least capacity, and other values of the design's own settings. `fixed` has the keys to leave
/// alone.
std::vector<std::vector<std::string>> queue_variants(const Library& library,
                                                     const std::set<std::string>& fixed);

}  // namespace shmsim
