// Compares the speed of simulation with SimGrid's SMPI. Both send the same messages in the same
// order.
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/scenarios/backends.hpp"

namespace shmsim::bench {
namespace {

/// An algorithm that both simulators have, with the name that each gives it.
struct CommonAlgorithm {
  std::string_view op;
  std::string_view ours;
  std::string_view smpi;
  bool all_pairs = false;  ///< It sends about P² messages, rather than P log P.
};

/// This barrier also separates the calls of the other operations.
constexpr CommonAlgorithm barrier{"barrier", "bruck", "ompi_bruck"};
constexpr CommonAlgorithm bcast{"bcast", "binomial", "binomial_tree"};
constexpr CommonAlgorithm allreduce{"allreduce", "recursive_doubling", "rdb"};

struct Point {
  CommonAlgorithm algorithm;
  int ranks;
  std::size_t bytes;
  int iterations;
};

constexpr std::array common_algorithms{
    barrier,
    bcast,
    allreduce,
    CommonAlgorithm{"allgather", "ring", "ring", true},
    CommonAlgorithm{"alltoall", "pairwise", "ring", true},
};

/// A point with more messages than this takes SMPI minutes.
constexpr double most_messages = 2e6;

/// The number of messages in one call and the barrier after it, if all are eager.
double messages_in(const CommonAlgorithm& algorithm, int ranks) {
  const double in_rounds = ranks * std::ceil(std::log2(ranks));
  if (algorithm.op == barrier.op) return in_rounds;
  if (algorithm.op == bcast.op) return in_rounds + ranks - 1;
  return in_rounds + (algorithm.all_pairs ? ranks * (ranks - 1.0) : in_rounds);
}

/// Enough calls to outweigh the start-up of either simulator, without a long wait.
int iterations_for(const CommonAlgorithm& algorithm, int ranks) {
  return std::max(2, static_cast<int>(60'000 / messages_in(algorithm, ranks)));
}

std::vector<Point> grid(const Options& options) {
  using Sizes = std::vector<std::size_t>;
  // SMPI really adds up the vectors of an allreduce, so longer ones would flatter shmsim.
  const Sizes sizes = options.full ? Sizes{8, 3000, 32 * kib} : Sizes{8, 32 * kib};
  std::vector<Point> points;
  for (const CommonAlgorithm& algorithm : common_algorithms) {
    if (!options.includes(algorithm.op)) continue;
    for (const int ranks :
         options.full ? std::vector{16, 23, 64, 128, 512} : std::vector{16, 23, 64}) {
      for (const std::size_t bytes : algorithm.op == barrier.op ? Sizes{0} : sizes) {
        points.push_back({algorithm, ranks, bytes, iterations_for(algorithm, ranks)});
      }
    }
  }
  return points;
}

double seconds_on_one_core(std::initializer_list<Command> parts) {
  const unsigned cpu = native::Cpus::of_host().threads().back();
  Command command{"taskset", "--cpu-list", std::to_string(cpu)};
  for (const Command& part : parts) command.insert(command.end(), part.begin(), part.end());
  return run(command).seconds;
}

// These time a whole process on one core. `where` holds the arguments that describe the machine.

double time_ours(const Point& point, const Command& where) {
  return seconds_on_one_core(
      {{SHMSIM, "simulate", "--jobs=1", "--format=csv", fmt::format("--op={}", point.algorithm.op),
        fmt::format("--algorithm={}", point.algorithm.ours),
        fmt::format("--set=barrier={}", barrier.ours), fmt::format("--ranks={}", point.ranks),
        fmt::format("--bytes={}", point.bytes), fmt::format("--iterations={}", point.iterations)},
       where});
}

double time_smpi(const Point& point, int warm_up, const Command& where) {
  return seconds_on_one_core(
      {{SMPI_MAIN, SMPI_PEER, "--cfg=smpi/privatization:no", "--cfg=smpi/simulate-computation:no",
        "--cfg=smpi/wtime:0", "--cfg=surf/precision:1e-9", "--cfg=network/model:SMPI",
        fmt::format("--cfg=smpi/np:{}", point.ranks),
        fmt::format("--cfg=smpi/barrier:{}", barrier.smpi),
        fmt::format("--cfg=smpi/{}:{}", point.algorithm.op, point.algorithm.smpi)},
       where,
       {std::string(point.algorithm.op), "reused",
        fmt::format("{}:{}:{}", point.bytes, warm_up, point.iterations)}});
}

std::string machine_for(int ranks) {
  if (ranks <= 24) return "xeon-6126";
  return ranks <= 128 ? "epyc-7h12" : "synthetic:pack:4 numa:4 l3:4 core:8 pu:1";
}

/// Measures the time that further calls add, which leaves out the start-up.
double ns_for_a_message(const CommonAlgorithm& algorithm, int ranks, std::size_t bytes,
                        const std::string& library) {
  const Command where{"--library=" + library, "--machine=" + machine_for(ranks)};
  const int calls = 5 * iterations_for(algorithm, ranks) / 2;
  const double added = time_ours({algorithm, ranks, bytes, 2 * calls}, where) -
                       time_ours({algorithm, ranks, bytes, calls}, where);
  return added * 1e9 / (calls * messages_in(algorithm, ranks));
}

}  // namespace

Ratios growth_with_ranks(const Options& options, const std::string& library) {
  constexpr int few = 16;
  constexpr int many = 512;
  fmt::print("\nGrowth of a message's time to simulate, with --library {}\n", library);
  fmt::print("{:10} {:>6}{}\n", "op", "bytes", Ratios::heading("ns on 16 ranks", "on 512"));
  Ratios ratios;
  for (const CommonAlgorithm& algorithm : common_algorithms) {
    if (!options.includes(algorithm.op) || (algorithm.all_pairs && !options.full)) continue;
    const std::size_t bytes = algorithm.op == barrier.op ? 0 : 8;
    Samples on_few;
    Samples on_many;
    for (int round = 0; round < options.rounds; ++round) {
      on_few.push_back(ns_for_a_message(algorithm, few, bytes, library));
      on_many.push_back(ns_for_a_message(algorithm, many, bytes, library));
    }
    fmt::print("{:10} {:6}{}\n", algorithm.op, bytes,
               ratios.add(std::string(algorithm.op), on_few, on_many));
  }
  return ratios;
}

void compare_many_ranks_with_few(const Options& options) {
  for (const std::string& library : simulated_libraries) growth_with_ranks(options, library);
}

Ratios speed_against_smpi(const Options& options, const std::string& library) {
  const Registry registry = built_in_registry();
  const Library profile(registry, library);
  fmt::print("\nSimulation of --library {}, against SimGrid SMPI\n", library);
  fmt::print("{:10} {:>5} {:>6} {:>6} {} our ns a message\n", "op", "ranks", "bytes", "calls",
             Ratios::heading("our seconds"));
  Ratios ratios;
  for (const Point& point : grid(options)) {
    const int warm_up = profile.warm_up_calls();
    const double messages =
        messages_in(point.algorithm, point.ranks) * (warm_up + point.iterations);
    if (messages > most_messages) continue;
    Samples ours;
    Samples theirs;
    for (int round = 0; round < options.rounds; ++round) {
      ours.push_back(
          time_ours(point, {"--library=" + library, "--machine=" + machine_for(point.ranks)}));
      theirs.push_back(time_smpi(point, warm_up, {SMPI_PLATFORM}));
    }
    const std::string name =
        fmt::format("{} of {} bytes on {} ranks", point.algorithm.op, point.bytes, point.ranks);
    fmt::print("{:10} {:5} {:>6} {:6} {} {:16.0f}\n", point.algorithm.op, point.ranks,
               format_size(point.bytes), point.iterations, ratios.add(name, ours, theirs),
               median(ours) * 1e9 / messages);
  }
  ratios.print_summary("Simulation speed:");
  return ratios;
}

void compare_simulation_with_smpi(const Options& options) {
  for (const std::string& library : simulated_libraries) speed_against_smpi(options, library);
}

// Both simulators read the same platform file.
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
    if (!options.includes(point.algorithm.op)) continue;
    Samples ours;
    Samples theirs;
    for (int round = 0; round < options.rounds; ++round) {
      ours.push_back(
          time_ours(point, {"--machine=xeon-e5-2690", "--nodes=64", "--network=" NODES_PLATFORM}));
      theirs.push_back(time_smpi(point, library.warm_up_calls(),
                                 {"--cfg=smpi/hostfile:" NODES_HOSTFILE, NODES_PLATFORM}));
    }
    fmt::print(
        "{:10} {:>6} {}\n", point.algorithm.op, format_size(point.bytes),
        ratios.add(fmt::format("{} of {} bytes", point.algorithm.op, point.bytes), ours, theirs));
  }
  ratios.print_summary("Simulation speed across nodes:");
}

}  // namespace shmsim::bench
