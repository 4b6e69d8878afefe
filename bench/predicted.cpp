// Compares shmsim's library with the best of the others on full nodes. All times are predictions.
#include <array>
#include <filesystem>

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

using Times = std::map<std::string, double>;  // `max_us` at each point.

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

Times predict(const Options& options, std::string_view machine, std::string_view buffers,
              std::string_view library, const Command& settings = {}) {
  Times times;
  for (const std::string_view op : collective_names) {
    if (!options.includes(op)) continue;
    // If all pairs of ranks exchange messages, a few calls give a steady time, and many would take
    // minutes.
    const bool all_pairs =
        op == "allgather" || op == "alltoall" || op.starts_with("reduce_scatter");
    Command command{"simulate",
                    "--ranks=all",
                    all_pairs ? "--iterations=2" : "--iterations=16",
                    fmt::format("--machine={}", machine),
                    fmt::format("--buffers={}", buffers),
                    fmt::format("--library={}", library),
                    fmt::format("--op={}", op),
                    op == "barrier" ? "--bytes=0" : "--bytes=8,512,3000,32K,200000,1M"};
    command.insert(command.end(), settings.begin(), settings.end());
    for (const Row& row : run_shmsim(SHMSIM, command).rows) {
      times[fmt::format("{} of {} bytes", op, row.at("bytes"))] = parse_number(row.at("max_us"));
    }
  }
  return times;
}

Times best_of(Times best, const Times& other) {
  for (auto& [point, us] : best) us = std::min(us, other.at(point));
  return best;
}

/// Returns the path of a machine file.
std::string with_xpmem_tables(std::string_view preset) {
  std::string file = std::filesystem::path(SHMSIM).parent_path() / "bench" / "xpmem.toml";
  run({SHMSIM, "derive", "--xpmem", fmt::format("--machine={}", preset), "--output=" + file});
  return file;
}

void compare(const std::string& title, const Times& ours, const Times& theirs) {
  Ratios ratios;
  for (const auto& [point, us] : ours) {
    fmt::print("  {:40}{}\n", point, ratios.add(point, {us}, {theirs.at(point)}));
  }
  ratios.print_summary(title);
}

}  // namespace

void compare_predictions_with_rivals(const Options& options) {
  fmt::print("\nA prediction of max_us on full nodes: shmsim against the best other library\n");
  const Command overheads = overheads_of_open_mpi();
  Command own_xpmem = overheads;
  own_xpmem.emplace_back("--set=xpmem=on");
  for (const std::string_view machine : presets) {
    const std::string xpmem_machine = with_xpmem_tables(machine);
    for (const std::string_view buffers : {"reused", "rewritten"}) {
      const auto times = [&](std::string_view library, const Command& settings = {}) {
        return predict(options, machine, buffers, library, settings);
      };
      const Times without_components = best_of(times("mpich-5"), times("openmpi-5.0"));
      const auto rivals = [&](const std::string& single_copy) {
        const Command settings{"--set=smsc=" + single_copy};
        return best_of(without_components,
                       best_of(times("openmpi-xhc", settings), times("openmpi-acoll", settings)));
      };
      const std::string title = fmt::format("{}, {} buffers", machine, buffers);
      const Times ours = times("shmsim", overheads);
      const Times theirs_with_xpmem = rivals("xpmem");
      compare(title + ", no XPMEM:", ours, rivals("cma"));
      compare(title + ", XPMEM for all:",
              predict(options, xpmem_machine, buffers, "shmsim", own_xpmem), theirs_with_xpmem);
      compare(title + ", XPMEM for the others:", ours, theirs_with_xpmem);
    }
  }
}

}  // namespace shmsim::bench
