// Simulated jobs on several nodes.
#pragma once

#include "shmsim/models/machine/network.hpp"
#include "support/back_ends.hpp"
#include "support/skip.hpp"

namespace shmsim::test {

/// Used like a back end in tests. Each node has `per_node` ranks, and the last has the rest.
template <int per_node>
struct Cluster {
  static std::vector<std::string> run(const Library& library, int ranks, const RankBody& body,
                                      std::string_view placement = "core") {
    need_simgrid();
    const Machine& machine = deep_machine();
    // Short packets, so that small tests reach the rendezvous.
    Network network = load_network(default_network);
    network.parameters.card_packet_bytes = kib;
    const NodeRequest allotment{static_cast<int>(divide_up(ranks, per_node)), per_node};
    return passed(run_simulated(library, machine.topology(), machine.parameters(),
                                place(machine.topology(), placement, ranks, allotment), body,
                                {.network = &network}));
  }
};

}  // namespace shmsim::test
