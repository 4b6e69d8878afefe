// What an algorithm is chosen by.
#pragma once

#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim {

/// The facts about a call on which all its ranks agree, so that all choose alike.
struct Shape {
  Collective collective = Collective::barrier;
  int ranks = 1;
  /// The whole vector of a bcast or a reduction, otherwise one block. Where blocks vary: their mean
  /// in an allgather, and 0 in a gather, scatter or alltoall, whose ranks do not know all sizes.
  std::size_t bytes = 0;
  Type type = Type::int8;
  bool commutative = true;
  bool built_in_reduction = true;
  bool blocks_vary = false;
  bool swap_in_place = false;
  bool cma = true;
  /// The smallest part of a node that holds all the ranks, or `node` if they are on several.
  Level span = Level::core;
  /// The communicator has seen the calls that its library waits for before it uses shared memory.
  bool established = true;
  int nodes = 1;

  std::size_t elements() const { return bytes / size_of(type); }

  bool operator==(const Shape&) const = default;
};

}  // namespace shmsim
