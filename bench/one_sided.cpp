// Native put, get and accumulate, against whichever real MPI and kind of window is fastest.
#include <fmt/core.h>

#include "comparisons.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"
#include "track.hpp"

namespace shmsim::bench {

void compare_one_sided_with_mpi(const Options& options) {
  const Sizes sizes{8, 100, 512, 4 * kib, 32 * kib, 50'000, 256 * kib, mib};
  // Open MPI 4.1 keeps osc/sm, its quickest component, for windows that are declared shared.
  constexpr std::array<std::string_view, 3> rivals{"Open MPI, osc/sm", "MPICH", "Open MPI"};
  fmt::print(
      "\nNative, 2 ranks, an operation and its flush, against the best of Open MPI and MPICH\n");
  fmt::print("{:10} {:>6}{}\n", "op", "bytes", Ratios::heading("our latency_us"));
  Track track;
  Ratios ratios;
  for (const std::string name : {"put", "get", "accumulate"}) {
    const Op* op = find_op(name);
    if (!options.includes(name)) continue;
    const std::vector sides{track.peer(open_mpi({OPENMPI_WINDOW, name, "allocate_shared"})),
                            track.peer(mpich({MPICH_WINDOW, name, "allocate"})),
                            track.peer(open_mpi({OPENMPI_WINDOW, name, "allocate"})),
                            track.ours({.op = op})};
    for (const auto& [bytes, rounds] : track.run_rounds(sides, sizes, options.rounds)) {
      std::size_t best = 0;
      for (std::size_t rival = 1; rival < rivals.size(); ++rival) {
        if (median(samples_of(rounds, rival)) < median(samples_of(rounds, best))) best = rival;
      }
      const std::string point = fmt::format("{} of {}", name, format_size(bytes));
      fmt::print("{:10} {:>6}{} {}\n", name, format_size(bytes),
                 ratios.add(point, samples_of(rounds, rivals.size()), samples_of(rounds, best)),
                 rivals[best]);
    }
  }
  ratios.print_summary("latency_us:");
  track.report_moves();
}

}  // namespace shmsim::bench
