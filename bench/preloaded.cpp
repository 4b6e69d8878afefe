// Our collectives inside an ordinary MPI program, against the same in `shmsim run`.
#include <fmt/core.h>

#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "track.hpp"

namespace shmsim::bench {

void compare_preloaded_with_run(const Options& options) {
  fmt::print("\nNative, 2 ranks, an MPI program with our collectives, against shmsim run\n");
  fmt::print("{:10} {:>6}{}\n", "op", "bytes", Ratios::heading("preloaded us", "run"));
  Track track;
  Ratios ratios;
  for (const std::string name :
       {"barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall"}) {
    const Op* op = find_op(name);
    if (!options.includes(name)) continue;
    const Sizes sizes = op->name() == "barrier" ? Sizes{0} : Sizes{8, 100, 4 * kib, 50'000, mib};
    const Command preloaded{"env", fmt::format("LD_PRELOAD={}", OPENMPI_COLLECTIVES), OPENMPI_PEER,
                            name, "reused"};
    const std::vector sides{track.peer(open_mpi(preloaded)), track.ours({.op = op})};
    for (const auto& [bytes, rounds] : track.run_rounds(sides, sizes, options.rounds)) {
      const std::string point = fmt::format("{} of {}", name, format_size(bytes));
      fmt::print("{:10} {:>6}{}\n", name, format_size(bytes),
                 ratios.add(point, samples_of(rounds, 0), samples_of(rounds, 1)));
    }
  }
  ratios.print_summary("latency_us:");
  track.report_moves();
}

}  // namespace shmsim::bench
