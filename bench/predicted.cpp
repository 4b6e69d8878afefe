// Compares shmsim's library with the best of the others on full nodes. All times are predictions.
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"

namespace shmsim::bench {
namespace {

constexpr std::array<std::string_view, 4> presets{"xeon-6126", "icelake-2x24", "epyc-9374f",
                                                  "epyc-7h12"};
constexpr std::array<std::string_view, 4> rivals{"openmpi-xhc", "openmpi-acoll", "mpich-5",
                                                 "openmpi-5.0"};

/// shmsim's overheads were measured in another way than the others', so it is given Open MPI's.
Command overheads_of_open_mpi() {
  const Registry registry = built_in_registry();
  const Library library(registry, "openmpi-5.0");
  Command settings;
  for (const std::string_view key : overhead_keys()) {
    settings.push_back(fmt::format("--set={}={}", key, library.value_of(key)));
  }
  return settings;
}

/// Returns `max_us` at each size.
std::map<std::string, double> predict(std::string_view machine, std::string_view library,
                                      std::string_view op, Command command = {}) {
  // If all pairs of ranks exchange messages, a few calls give a steady time, and many would take
  // minutes.
  const bool all_pairs = op == "allgather" || op == "alltoall" || op.starts_with("reduce_scatter");
  command.insert(command.begin(),
                 {"simulate", "--ranks=all", all_pairs ? "--iterations=2" : "--iterations=16",
                  fmt::format("--machine={}", machine), fmt::format("--library={}", library),
                  fmt::format("--op={}", op),
                  op == "barrier" ? "--bytes=0" : "--bytes=8,512,3000,32K,200000,1M"});
  std::map<std::string, double> times;
  for (const Row& row : run_shmsim(SHMSIM, command).rows) {
    times[row.at("bytes")] = parse_number(row.at("max_us"));
  }
  return times;
}

}  // namespace

void compare_predictions_with_rivals(const Options& options) {
  fmt::print("\nA prediction of max_us on full nodes: shmsim against the best other library\n");
  const Command overheads = overheads_of_open_mpi();
  for (const std::string_view machine : presets) {
    Ratios ratios;
    for (const std::string_view op : collective_names) {
      if (!options.includes(op)) continue;
      std::map<std::string, double> best;
      for (const std::string_view rival : rivals) {
        for (const auto& [bytes, us] : predict(machine, rival, op)) {
          best[bytes] = std::min(us, best.contains(bytes) ? best.at(bytes) : INFINITY);
        }
      }
      for (const auto& [bytes, us] : predict(machine, "shmsim", op, overheads)) {
        const std::string point = fmt::format("{} of {} bytes", op, bytes);
        fmt::print("{:14} {:40}{}\n", machine, point, ratios.add(point, {us}, {best.at(bytes)}));
      }
    }
    ratios.print_summary(fmt::format("{}:", machine));
  }
}

}  // namespace shmsim::bench
