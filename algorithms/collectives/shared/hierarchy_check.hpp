// Finds out, before a job starts, whether the steps of a hierarchical collective can run.
#pragma once

#include <span>

#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim::collectives {

/// Checks each step of a call at every level, for ranks at `locations`. Throws InputError if the
/// algorithm of a step refuses its group and has no fall-back. Does nothing unless `choice` is the
/// hierarchical algorithm.
void check_hierarchy(const Library& library, const Choice& choice, const Shape& shape,
                     std::span<const Location> locations);

}  // namespace shmsim::collectives
