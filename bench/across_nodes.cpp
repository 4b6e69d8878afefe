// Simulation speed on 64 nodes of 16 ranks: the same platform file, and the same messages.
#include <array>

#include <fmt/core.h>

#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "simulators.hpp"

namespace shmsim::bench {

void compare_nodes_with_smpi(const Options& options) {
  constexpr int ranks = 64 * 16;
  constexpr int calls = 5;
  const std::array<Point, 5> points{{{barrier, ranks, 0, calls},
                                     {bcast, ranks, 8, calls},
                                     {bcast, ranks, 32 * kib, calls},
                                     {allreduce, ranks, 8, calls},
                                     {allreduce, ranks, 32 * kib, calls}}};
  const Registry registry = built_in_registry();
  const Library library(registry, "shmsim");
  fmt::print("\nSimulation of 64 nodes of 16 ranks, against SimGrid SMPI\n{:10} {:>6} {}\n", "op",
             "bytes", Ratios::heading("our seconds"));
  Ratios ratios;
  for (const Point& point : points) {
    if (!options.includes(point.twin.op)) continue;
    Samples ours;
    Samples theirs;
    for (int round = 0; round < options.rounds; ++round) {
      ours.push_back(
          time_ours(point, {"--machine=xeon-e5-2690", "--nodes=64", "--network=" NODES_PLATFORM}));
      theirs.push_back(time_smpi(point, library.warm_up_calls(),
                                 {"--cfg=smpi/hostfile:" NODES_HOSTFILE, NODES_PLATFORM}));
    }
    fmt::print("{:10} {:>6} {}\n", point.twin.op, format_size(point.bytes),
               ratios.add(fmt::format("{} of {} bytes", point.twin.op, point.bytes), ours, theirs));
  }
  ratios.print_summary("Simulation speed across nodes:");
}

}  // namespace shmsim::bench
