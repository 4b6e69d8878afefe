// Compares shmsim's library with Open MPI over UCX on many cores. Both times are predictions.
#include <array>

#include <fmt/format.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim::bench {
namespace {

constexpr std::array<std::string_view, 4> presets{"xeon-6126", "epyc-7h12", "epyc-9374f",
                                                  "xeon-e5-2690"};

struct Trial {
  std::string_view title;
  std::string_view sizes;
  int ranks;
};

std::vector<Row> predict(std::string_view machine, std::string_view library, std::string_view op,
                         const Trial& trial) {
  // If all pairs of ranks exchange messages, a few calls give a steady time, and many would take
  // minutes.
  const bool all_pairs = op == "allgather" || op == "alltoall" || op.starts_with("reduce_scatter");
  return run({SHMSIM, "simulate", "--format=csv", all_pairs ? "--iterations=2" : "--iterations=16",
              fmt::format("--machine={}", machine), fmt::format("--library={}", library),
              fmt::format("--op={}", op), fmt::format("--ranks={}", trial.ranks),
              fmt::format("--bytes={}", op == "barrier" ? "0" : trial.sizes)})
      .rows;
}

void compare(std::string_view machine, const Trial& trial, const Options& options) {
  Ratios ratios;
  for (const std::string_view op : collective_names) {
    if (!options.includes(op)) continue;
    const std::vector<Row> ours = predict(machine, "shmsim", op, trial);
    const std::vector<Row> theirs = predict(machine, "openmpi-4.1-ucx", op, trial);
    for (std::size_t row = 0; row < ours.size(); ++row) {
      ratios.add(fmt::format("{} of {} bytes", op, ours[row].at("bytes")),
                 {parse_number(ours[row].at("latency_us"))},
                 {parse_number(theirs[row].at("latency_us"))});
    }
  }
  ratios.print_summary(fmt::format("{}, {} ranks{}:", machine, trial.ranks, trial.title));
}

}  // namespace

void compare_predictions_with_open_mpi(const Options& options) {
  fmt::print("\nA prediction: --library shmsim against openmpi-4.1-ucx, over all collectives\n");
  constexpr std::string_view usual_sizes = "8,512,4K,32K,256K,1M";
  constexpr int usual_ranks = 16;
  for (const std::string_view machine : presets) {
    const auto cores = static_cast<int>(load_machine(machine).topology().cores.size());
    compare(machine, {"", usual_sizes, usual_ranks}, options);
    if (cores > usual_ranks) compare(machine, {"", usual_sizes, cores}, options);
    compare(machine, {", odd sizes", "100,3000,50000,700000", cores * 3 / 4 - 1}, options);
  }
}

}  // namespace shmsim::bench
