// Times whole commands, for which there is no other program to compare with.
#include <fmt/core.h>

#include "command.hpp"
#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::bench {
namespace {

struct TimedCommand {
  std::string_view what;
  Command arguments;
};

std::vector<TimedCommand> timed_commands() {
  // clang-format off
  return {
    {"One case on 16 ranks", {"simulate", "--machine=xeon-6126", "--ranks=16", "--bytes=4K"}},
    {"All allreduces, sizes and two placements on 16 ranks", {"simulate", "--machine=xeon-6126", "--ranks=16", "--algorithm=all", "--placement=core,socket"}},
    {"An alltoall of 1 MiB blocks on 128 ranks", {"simulate", "--machine=epyc-7h12", "--ranks=128", "--op=alltoall", "--bytes=1M"}},
    {"explain: a bcast on 16 ranks", {"explain", "--machine=xeon-6126", "--ranks=16", "--op=bcast", "--bytes=20000"}},
    {"explain: an allreduce on 280 ranks", {"explain", "--machine=grace-4x72", "--ranks=280", "--library=openmpi-5.0", "--bytes=300000"}},
    {"place: an allgather on 12 ranks", {"place", "--machine=xeon-6126", "--ranks=12", "--op=allgather", "--bytes=5000"}},
    {"place: an allreduce on 96 ranks", {"place", "--machine=epyc-9654", "--ranks=96", "--library=openmpi-5.0", "--bytes=100000"}},
    {"check: one algorithm", {"check", "--op=bcast", "--algorithm=binomial"}},
    {"check: all algorithms", {"check"}},
  };
  // clang-format on
}

}  // namespace

void time_commands(const Options& options) {
  fmt::print("\nWhole commands, on all cores\n{:56} {:>8} {:17} {:>8}\n", "", "seconds", "(range)",
             "peak MiB");
  for (const auto& [what, command] : timed_commands()) {
    Samples seconds;
    std::size_t peak_bytes = 0;
    for (int round = 0; round < options.rounds; ++round) {
      const Output output = run_shmsim(SHMSIM, command);
      seconds.push_back(output.seconds);
      peak_bytes = std::max(peak_bytes, output.peak_bytes);
    }
    const auto [least, most] = std::ranges::minmax(seconds);
    fmt::print("{:56} {:8.3f} {:17} {:8}\n", what, median(seconds),
               fmt::format("({:.3f}-{:.3f})", least, most), peak_bytes / mib);
  }
}

}  // namespace shmsim::bench
