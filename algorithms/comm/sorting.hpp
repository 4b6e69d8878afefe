// Sorts the members of a new communicator into MPI's order, and counts the work that this takes.
#pragma once

#include <cstdint>
#include <span>

#include "shmsim/algorithms/config/library_config.hpp"

namespace shmsim {

/// A member of the new communicator. Members are ordered by key, then by rank in the parent.
struct KeyAndRank {
  int key;
  int rank;
};

/// The input must be in rank order. Returns the number of comparisons. A radix sort makes none, and
/// instead counts each visit to an element or a bucket as one.
std::uint64_t sort_by_key(std::span<KeyAndRank> members, Sort sort);

}  // namespace shmsim
