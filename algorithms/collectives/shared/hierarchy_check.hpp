// Finds out, before a job starts, whether the steps of a hierarchical collective can run.
#pragma once

#include <span>

#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim::collectives {

/// Follows a call that `choice` takes down its levels, on ranks at `locations`. Throws InputError
/// if the algorithm of a step refuses its group and has no fall-back. Other algorithms pass.
void check_hierarchy(const Library& library, const Choice& choice, const Shape& shape,
                     std::span<const Location> locations);

}  // namespace shmsim::collectives
