// The properties of a call that determine the choice of algorithm.
#pragma once

#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim {

/// All ranks of a call agree on these properties, so all select the same algorithm.
struct Shape {
  Collective collective = Collective::barrier;
  int ranks = 1;
  /// The size of the whole vector in a bcast or a reduction, and otherwise of one block. If blocks
  /// vary, it is their mean in an allgather. It is then 0 in a gather, scatter or alltoall, because
  /// not every rank knows all sizes.
  std::size_t bytes = 0;
  Type type = Type::int8;
  bool commutative = true;
  bool built_in_reduction = true;
  bool blocks_vary = false;
  bool swap_in_place = false;
  bool cma = true;
  /// The smallest part of a node that holds all the ranks, or `node` if they are on several.
  Level span = Level::core;
  /// Whether the communicator has made enough calls for its library to start using shared memory.
  bool established = true;
  int nodes = 1;

  std::size_t elements() const { return bytes / size_of(type); }

  bool operator==(const Shape&) const = default;
};

}  // namespace shmsim
