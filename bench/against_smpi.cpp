// Simulation speed: whole-process time on one core, for the same messages in the same order.
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/convergence.hpp"

namespace shmsim::bench {
namespace {

/// An algorithm that both sides have.
struct Twin {
  std::string_view op;
  std::string_view ours;
  std::string_view smpi;
  bool all_pairs = false;  ///< It sends about P² messages, rather than P log P.
};

/// Also the one that separates the calls of the others.
constexpr Twin barrier{"barrier", "bruck", "ompi_bruck"};
constexpr std::array twins{
    barrier,
    Twin{"bcast", "binomial", "binomial_tree"},
    Twin{"allreduce", "recursive_doubling", "rdb"},
    Twin{"allgather", "ring", "ring", true},
    Twin{"alltoall", "pairwise", "ring", true},
};

struct Point {
  Twin twin;
  int ranks;
  std::size_t bytes;

  /// Enough that neither side's start-up decides the ratio, and few enough to wait for.
  int iterations() const {
    const double messages = ranks * (twin.all_pairs ? ranks : std::log2(ranks));
    return std::clamp(static_cast<int>(50'000 / messages), 5, 1000);
  }
};

std::vector<Point> grid(const Options& options) {
  using Sizes = std::vector<std::size_t>;
  const Sizes sizes = options.full ? Sizes{8, 512, 3000, 32 * kib, mib} : Sizes{8, 32 * kib};
  std::vector<Point> points;
  for (const Twin& twin : twins) {
    if (!options.includes(twin.op)) continue;
    for (const int ranks :
         options.full ? std::vector{16, 23, 64, 128, 512} : std::vector{16, 23, 64}) {
      for (const std::size_t bytes : twin.op == barrier.op ? Sizes{0} : sizes) {
        points.push_back({twin, ranks, bytes});
      }
    }
  }
  return points;
}

std::string machine_for(int ranks) {
  if (ranks <= 24) return "xeon-6126";
  return ranks <= 128 ? "epyc-7h12" : "synthetic:pack:4 numa:4 l3:4 core:8 pu:1";
}

double seconds_on_one_core(Command command) {
  const unsigned cpu = native::Cpus::of_host().threads().back();
  command.insert(command.begin(), {"taskset", "--cpu-list", std::to_string(cpu)});
  return run(command).seconds;
}

double time_ours(const Point& point, const std::string& library) {
  return seconds_on_one_core(
      {SHMSIM, "simulate", "--jobs=1", "--format=csv", "--library=" + library,
       "--machine=" + machine_for(point.ranks), fmt::format("--op={}", point.twin.op),
       fmt::format("--algorithm={}", point.twin.ours),
       fmt::format("--set=barrier={}", barrier.ours), fmt::format("--ranks={}", point.ranks),
       fmt::format("--bytes={}", point.bytes), fmt::format("--iterations={}", point.iterations())});
}

double time_smpi(const Point& point, int warm_up) {
  return seconds_on_one_core({SMPI_MAIN, SMPI_PEER, "--cfg=smpi/privatization:no",
                              "--cfg=smpi/simulate-computation:no", "--cfg=smpi/wtime:0",
                              "--cfg=surf/precision:1e-9", "--cfg=network/model:SMPI",
                              fmt::format("--cfg=smpi/np:{}", point.ranks),
                              fmt::format("--cfg=smpi/barrier:{}", barrier.smpi),
                              fmt::format("--cfg=smpi/{}:{}", point.twin.op, point.twin.smpi),
                              SMPI_PLATFORM, std::string(point.twin.op), "reused",
                              fmt::format("{}:{}:{}", point.bytes, warm_up, point.iterations())});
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
        ours.push_back(time_ours(point, library));
        theirs.push_back(time_smpi(point, warm_up));
      }
      const std::string name =
          fmt::format("{} of {} bytes on {} ranks", point.twin.op, point.bytes, point.ranks);
      fmt::print("{:10} {:5} {:>6} {:6} {}\n", point.twin.op, point.ranks, format_size(point.bytes),
                 point.iterations(), ratios.add(name, ours, theirs));
    }
    ratios.print_summary("Simulation speed:");
  }
}

}  // namespace shmsim::bench
