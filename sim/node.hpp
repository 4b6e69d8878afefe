// The models of one node, which all its simulated ranks share.
#pragma once

#include <unordered_map>
#include <vector>

#include "shmsim/models/page_pinning.hpp"
#include "shmsim/sim/address_space.hpp"
#include "shmsim/sim/observer.hpp"

namespace shmsim::sim {

struct Options {
  Observer* observer = nullptr;
  /// Lets a rank pass others while it computes or hits its own cache. It changes no time.
  bool run_ahead = true;
  /// Whether the simulated kernel allows cross-memory attach.
  bool cma = true;
};

struct Node {
  Node(const Topology& shape, const Parameters& quantities, const Placement& ranks,
       const Options& chosen)
      : topology(shape),
        parameters(quantities),
        placement(ranks),
        options(chosen),
        geography(topology),
        coherence(geography, parameters),
        interconnect(topology, parameters),
        residency(topology, parameters, geography, coherence, interconnect),
        memory(placement, geography, residency),
        pinning(placement.size(), PagePinning(parameters, geography, coherence)),
        ranks_on_core(topology.cores.size()) {
    for (const Location& location : placement) ++ranks_on_core[location.core];
  }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  const Topology& topology;
  const Parameters& parameters;
  const Placement& placement;
  Options options;
  Geography geography;
  Coherence coherence;
  Interconnect interconnect;
  Residency residency;
  AddressSpace memory;
  std::vector<PagePinning> pinning;  ///< For each rank.
  std::vector<int> ranks_on_core;
  std::unordered_map<const Line*, Cause> last_takers;  ///< Kept for an observer only.
};

}  // namespace shmsim::sim
