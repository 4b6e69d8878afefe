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
  };
  // clang-format on
}

}  // namespace

void time_commands(const Options& options) {
  fmt::print("\nWhole commands, on all cores\n{:56} {:>8} {:17} {:>8}\n", "", "seconds", "(range)",
             "peak MiB");
  for (auto [what, command] : timed_commands()) {
    command.insert(command.begin(), SHMSIM);
    command.emplace_back("--format=csv");
    Samples seconds;
    std::size_t peak_bytes = 0;
    for (int round = 0; round < options.rounds; ++round) {
      const Output output = run(command);
      seconds.push_back(output.seconds);
      peak_bytes = std::max(peak_bytes, output.peak_bytes);
    }
    const auto [least, most] = std::ranges::minmax(seconds);
    fmt::print("{:56} {:8.3f} {:17} {:8}\n", what, median(seconds),
               fmt::format("({:.3f}-{:.3f})", least, most), peak_bytes / mib);
  }
}

}  // namespace shmsim::bench
