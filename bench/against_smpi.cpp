// Simulation speed: within one node.
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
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

/// SMPI takes minutes for a point with more.
constexpr double most_messages = 2e6;

/// In one call and the barrier after it, if each is eager.
double messages_in(const Twin& twin, int ranks) {
  const double in_rounds = ranks * std::ceil(std::log2(ranks));
  if (twin.op == barrier.op) return in_rounds;
  if (twin.op == bcast.op) return in_rounds + ranks - 1;
  return in_rounds + (twin.all_pairs ? ranks * (ranks - 1.0) : in_rounds);
}

/// Enough that neither side's start-up decides the ratio, and few enough to wait for.
int iterations_for(const Twin& twin, int ranks) {
  return std::max(2, static_cast<int>(60'000 / messages_in(twin, ranks)));
}

/// SMPI maps each MiB of a buffer singly, and Linux allows a process 65,530 mappings.
bool fits_smpi(const Twin& twin, int ranks, std::size_t bytes) {
  return !twin.all_pairs || 2 * bytes * ranks * ranks / mib < 60'000;
}

std::vector<Point> grid(const Options& options) {
  using Sizes = std::vector<std::size_t>;
  const Sizes sizes = options.full ? Sizes{8, 3000, 32 * kib, mib} : Sizes{8, 32 * kib};
  std::vector<Point> points;
  for (const Twin& twin : twins) {
    if (!options.includes(twin.op)) continue;
    for (const int ranks :
         options.full ? std::vector{16, 23, 64, 128, 512} : std::vector{16, 23, 64}) {
      for (const std::size_t bytes : twin.op == barrier.op ? Sizes{0} : sizes) {
        if (!fits_smpi(twin, ranks, bytes)) continue;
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

/// From the time that more calls add, so without the start of the process and of its ranks.
double ns_for_a_message(const Twin& twin, int ranks, std::size_t bytes,
                        const std::string& library) {
  const Command where{"--library=" + library, "--machine=" + machine_for(ranks)};
  const int calls = 5 * iterations_for(twin, ranks) / 2;
  const double added = time_ours({twin, ranks, bytes, 2 * calls}, where) -
                       time_ours({twin, ranks, bytes, calls}, where);
  return added * 1e9 / (calls * messages_in(twin, ranks));
}

}  // namespace

void compare_many_ranks_with_few(const Options& options) {
  constexpr int few = 16;
  constexpr int many = 512;
  for (const std::string library : {"shmsim", "openmpi-4.1"}) {
    fmt::print("\nGrowth of a message's time to simulate, with --library {}\n", library);
    fmt::print("{:10} {:>6}{}\n", "op", "bytes", Ratios::heading("ns on 16 ranks", "on 512"));
    Ratios ratios;
    for (const Twin& twin : twins) {
      if (!options.includes(twin.op) || (twin.all_pairs && !options.full)) continue;
      const std::size_t bytes = twin.op == barrier.op ? 0 : 8;
      Samples on_few;
      Samples on_many;
      for (int round = 0; round < options.rounds; ++round) {
        on_few.push_back(ns_for_a_message(twin, few, bytes, library));
        on_many.push_back(ns_for_a_message(twin, many, bytes, library));
      }
      fmt::print("{:10} {:6}{}\n", twin.op, bytes,
                 ratios.add(std::string(twin.op), on_few, on_many));
    }
  }
}

void compare_simulation_with_smpi(const Options& options) {
  const Registry registry = built_in_registry();
  for (const std::string library : {"shmsim", "openmpi-4.1"}) {
    const Library profile(registry, library);
    fmt::print("\nSimulation of --library {}, against SimGrid SMPI\n", library);
    fmt::print("{:10} {:>5} {:>6} {:>6} {} our ns a message\n", "op", "ranks", "bytes", "calls",
               Ratios::heading("our seconds"));
    Ratios ratios;
    for (const Point& point : grid(options)) {
      const int warm_up = profile.warm_up_calls();
      const double messages = messages_in(point.twin, point.ranks) * (warm_up + point.iterations);
      if (messages > most_messages) continue;
      Samples ours;
      Samples theirs;
      for (int round = 0; round < options.rounds; ++round) {
        ours.push_back(
            time_ours(point, {"--library=" + library, "--machine=" + machine_for(point.ranks)}));
        theirs.push_back(time_smpi(point, warm_up, {SMPI_PLATFORM}));
      }
      const std::string name =
          fmt::format("{} of {} bytes on {} ranks", point.twin.op, point.bytes, point.ranks);
      fmt::print("{:10} {:5} {:>6} {:6} {} {:16.0f}\n", point.twin.op, point.ranks,
                 format_size(point.bytes), point.iterations, ratios.add(name, ours, theirs),
                 median(ours) * 1e9 / messages);
    }
    ratios.print_summary("Simulation speed:");
  }
}

}  // namespace shmsim::bench
