// Simulation speed: within one node.
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/convergence.hpp"
#include "simulators.hpp"

namespace shmsim::bench {
namespace {

constexpr std::array twins{
    barrier,
    bcast,
    allreduce,
    Twin{"allgather", "ring", "ring", true},
    Twin{"alltoall", "pairwise", "ring", true},
};

/// Enough that neither side's start-up decides the ratio, and few enough to wait for.
int iterations_for(const Twin& twin, int ranks) {
  const double messages = ranks * (twin.all_pairs ? ranks : std::log2(ranks));
  return std::clamp(static_cast<int>(50'000 / messages), 5, 1000);
}

std::vector<Point> grid(const Options& options) {
  using Sizes = std::vector<std::size_t>;
  const Sizes sizes = options.full ? Sizes{8, 512, 3000, 32 * kib, mib} : Sizes{8, 32 * kib};
  std::vector<Point> points;
  for (const Twin& twin : twins) {
    if (!options.includes(twin.op)) continue;
    for (const int ranks :
         options.full ? std::vector{16, 23, 64, 128, 512} : std::vector{16, 23, 64}) {
      for (const std::size_t bytes : twin.op == barrier.op ? Sizes{0} : sizes) {
        points.push_back({twin, ranks, bytes, iterations_for(twin, ranks)});
      }
    }
  }
  return points;
}

std::string machine_for(int ranks) {
  if (ranks <= 24) return "xeon-6126";
  return ranks <= 128 ? "epyc-7h12" : "synthetic:pack:4 numa:4 l3:4 core:8 pu:1";
}

}  // namespace

void compare_simulation_with_smpi(const Options& options) {
  const Registry registry = built_in_registry();
  for (const std::string library : {"shmsim", "openmpi-4.1"}) {
    const Library profile(registry, library);
    fmt::print("\nSimulation of --library {}, against SimGrid SMPI\n{:10} {:>5} {:>6} {:>6} {}\n",
               library, "op", "ranks", "bytes", "calls", Ratios::heading("our seconds"));
    Ratios ratios;
    for (const Point& point : grid(options)) {
      const int warm_up = warm_up_calls(profile, point.bytes, point.ranks);
      Samples ours;
      Samples theirs;
      for (int round = 0; round < options.rounds; ++round) {
        ours.push_back(
            time_ours(point, {"--library=" + library, "--machine=" + machine_for(point.ranks)}));
        theirs.push_back(time_smpi(point, warm_up, {SMPI_PLATFORM}));
      }
      const std::string name =
          fmt::format("{} of {} bytes on {} ranks", point.twin.op, point.bytes, point.ranks);
      fmt::print("{:10} {:5} {:>6} {:6} {}\n", point.twin.op, point.ranks, format_size(point.bytes),
                 point.iterations, ratios.add(name, ours, theirs));
    }
    ratios.print_summary("Simulation speed:");
  }
}

}  // namespace shmsim::bench
