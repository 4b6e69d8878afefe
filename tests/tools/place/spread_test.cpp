#include "shmsim/tools/place/spread.hpp"

#include <algorithm>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "support/catch.hpp"

using namespace shmsim;

TEST_CASE("in a spread of any number of ranks, no part has two more than another") {
  // In the second, an L3 holds two NUMA nodes.
  const Topology topology = load_machine(GENERATE("synthetic:pack:2 numa:3 l3:2 core:2 pu:2",
                                                  "synthetic:pack:2 l3:1 numa:2 core:5 pu:1"))
                                .topology();
  for (std::size_t ranks = 1; ranks <= topology.threads.size(); ++ranks) {
    const Bindings bindings = EvenSpread(topology, std::vector(ranks, 1)).example();
    for (const Level level : {Level::core, Level::l3, Level::numa}) {
      std::vector<int> loads = loads_of(topology, bindings, level);
      loads.resize(topology.threads.back().location.part(level) + 1);
      CAPTURE(ranks, loads);
      REQUIRE(std::ranges::max(loads) - std::ranges::min(loads) <= 1);
    }
  }
}

TEST_CASE("a spread keeps a rank's cores in the smallest part that has room") {
  const Topology topology = load_machine("synthetic:pack:2 numa:1 l3:2 core:4 pu:1").topology();
  const auto [cores, expected] = GENERATE(table<std::vector<int>, Bindings>({
      {{3, 3, 3}, {{0, 1, 2}, {4, 5, 6}, {8, 9, 10}}},
      {{1, 6, 1}, {{8}, {0, 1, 2, 3, 4, 5}, {12}}},
      {{5, 5, 5}, {{0, 1, 2, 3, 4}, {5, 6, 7, 13, 14}, {8, 9, 10, 11, 12}}},
  }));
  CHECK(EvenSpread(topology, cores).example() == expected);
}

TEST_CASE("a spread admits only layouts that are even over NUMA nodes and over L3s") {
  const Topology topology = load_machine("synthetic:pack:2 numa:1 l3:4 core:2 pu:1").topology();
  const auto [placement, is_even] = GENERATE(table<std::string, bool>(
      {{"cores:15+2+9+7", true}, {"core", false}, {"l3cache", false}, {"numa", false}}));
  CHECK(EvenSpread(topology, {1, 1, 1, 1}).admits(bind_ranks(topology, placement, 4)) == is_even);
}
