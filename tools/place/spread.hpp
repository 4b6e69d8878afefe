// The layouts that spread ranks evenly over NUMA nodes and L3s. They give computation the most
// memory bandwidth and cache, so they are the safe choice where its needs are unknown.
#pragma once

#include "shmsim/models/machine/binding.hpp"

namespace shmsim {

class EvenSpread {
 public:
  /// `cores` has the number of cores of each rank, and the machine must have room for them. The
  /// topology must outlive this object.
  EvenSpread(const Topology& topology, const std::vector<int>& cores);

  /// One such layout. It keeps each rank within an L3, a NUMA node and a socket where that fits.
  const Bindings& example() const { return example_; }

  /// Whether NUMA nodes, L3s and cores are each loaded at least as evenly as in the example.
  bool admits(const Bindings& bindings) const;

 private:
  const Topology& topology_;
  Bindings example_;
};

}  // namespace shmsim
