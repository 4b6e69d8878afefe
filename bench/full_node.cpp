// How long questions about a whole node take, in one table.
#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/backends.hpp"

namespace shmsim::bench {
namespace {

struct Finding {
  std::string work;
  std::string result;
};

Finding time_on_128_ranks(const Options& options, std::string work, Command arguments) {
  arguments.insert(arguments.end(), {"--machine=epyc-7h12", "--ranks=128"});
  Samples ours;
  Samples baseline;
  for (int round = 0; round < options.rounds; ++round) {
    ours.push_back(run_shmsim(SHMSIM, arguments).seconds);
    if (options.baseline.empty()) continue;
    baseline.push_back(run_shmsim(options.baseline, arguments).seconds);
  }
  std::string result = fmt::format("{:.1f} s", median(ours));
  if (!baseline.empty()) {
    result += fmt::format(", against {:.1f} s: {:.1f} times as fast", median(baseline),
                          median(baseline) / median(ours));
  }
  fmt::print("{}: {}\n", work, result);
  return {std::move(work), result};
}

/// One profile for each combination of a queue and a way to copy long messages.
std::vector<std::string_view> profiles_that_differ() {
  const Registry registry = built_in_registry();
  std::set<std::tuple<std::string, bool, bool>> seen;
  std::vector<std::string_view> names = profile_names();
  std::erase_if(names, [&](std::string_view name) {
    const Messaging messaging = Library(registry, std::string(name)).messaging();
    return !seen.emplace(messaging.queue->name, messaging.cma && !messaging.xpmem, messaging.xpmem)
                .second;
  });
  return names;
}

/// An alltoall sends the most messages of any collective, and a long one the most fragments.
Finding time_on_384_ranks(const std::string& command) {
  Output worst;
  std::string slowest;
  for (const std::string_view library : profiles_that_differ()) {
    const Output output = run_shmsim(
        SHMSIM, {command, "--machine=synthetic:pack:2 numa:4 l3:3 core:16 pu:1", "--ranks=384",
                 "--op=alltoall", "--bytes=1M", fmt::format("--library={}", library)});
    fmt::print("{} with {}: {:.1f} s, {} MiB\n", command, library, output.seconds,
               output.peak_bytes / mib);
    if (output.seconds > worst.seconds) slowest = library;
    worst.seconds = std::max(worst.seconds, output.seconds);
    worst.peak_bytes = std::max(worst.peak_bytes, output.peak_bytes);
  }
  return {fmt::format("`{}` of a 1 MiB alltoall on 384 ranks, worst profile", command),
          fmt::format("{:.1f} s ({}), {} MiB", worst.seconds, slowest, worst.peak_bytes / mib)};
}

}  // namespace

void summarise_full_node(const Options& options) {
  Options full = options;
  full.full = true;
  std::vector<Finding> findings;
  for (const std::string& library : simulated_libraries) {
    const Ratios speed = speed_against_smpi(full, library);
    findings.push_back(
        {fmt::format("Against SMPI, with {}", library),
         fmt::format("{:.1f} times as fast; worst {:.2f}", speed.mean(), speed.least())});
  }
  fmt::print("\n");
  findings.insert(
      findings.end(),
      {time_on_128_ranks(options, "Allgather of 1 MiB with mpich-4, 128 ranks",
                         {"simulate", "--op=allgather", "--library=mpich-4", "--bytes=1M"}),
       time_on_128_ranks(
           options, "Nine collectives with openmpi-5.0, 128 ranks",
           {"simulate", "--library=openmpi-5.0", "--op=barrier,bcast,reduce,allreduce",
            "--op=gather,scatter,allgather,alltoall,reduce_scatter"}),
       time_on_128_ranks(options, "All allreduces in two placements, 128 ranks",
                         {"simulate", "--algorithm=all", "--placement=core,socket"}),
       time_on_128_ranks(options, "`tune` of allreduce and bcast, 128 ranks",
                         {"tune", "--op=allreduce,bcast", "--library=openmpi-4.1-ucx"})});
  for (const std::string& library : simulated_libraries) {
    const Ratios growth = growth_with_ranks(full, library);
    findings.push_back({fmt::format("A message's cost from 16 to 512 ranks, with {}", library),
                        fmt::format("{:.1f}-fold to {:.1f}-fold", growth.least(), growth.most())});
  }
  fmt::print("\n");
  for (const std::string command : {"simulate", "explain"})
    findings.push_back(time_on_384_ranks(command));

  fmt::print("\n| Work | Result |\n|---|---|\n");
  for (const auto& [work, result] : findings) fmt::print("| {} | {} |\n", work, result);
}

}  // namespace shmsim::bench
