#include "shmsim/scenarios/cases/capacity.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <sys/resource.h>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/system.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

void check_size(const Case& asked, Backend backend) {
  if (backend == Backend::native && asked.nodes > 1) {
    throw InputError(
        "--nodes: a native run has only one node, this host, and not {}; "
        "`shmsim simulate` predicts several",
        asked.nodes);
  }
  const int most = backend == Backend::native ? max_threads : max_ranks;
  if (asked.ranks > most) {
    throw InputError("--ranks: {} are more than the {} that a {} run can have", asked.ranks, most,
                     name_of(backend, backend_names));
  }
}

void check_queues(const Library& library, int ranks) {
  constexpr std::size_t max_footprint = 512 * gib;
  const std::size_t footprint = queue_footprint(library.messaging(), ranks);
  if (footprint <= max_footprint) return;
  throw InputError("--set: the {} queues of {} ranks would take {} GiB; the limit is {}",
                   library.messaging().queue->name, ranks, footprint / gib, max_footprint / gib);
}

void check_memory(const Case& asked, Backend backend) {
  const int ranks = active_ranks(asked.benchmark, asked.ranks);
  std::size_t of_all = 0;
  std::size_t of_one = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const std::size_t bytes = memory_needed(asked.benchmark, rank, ranks, 0);
    of_all += bytes;
    of_one = std::max(of_one, bytes);
  }
  const auto check = [&](std::size_t needed, std::size_t limit, std::string_view what_limits) {
    if (needed <= limit) return;
    throw InputError(
        "--bytes: {} of {} on {} ranks needs {} MiB of real payload, and {} {} MiB free; "
        "simulate without --verify needs none",
        asked.benchmark.op->name(), format_size(asked.benchmark.bytes), asked.ranks, needed / mib,
        what_limits, limit / mib);
  };
  static const std::size_t available = native::available_memory();
  check(of_all, available, "this host has");
  // `ulimit -v` applies per process: to all ranks of a simulation, but to each native rank alone.
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    check(backend == Backend::native ? of_one : of_all, space.rlim_cur,
          "`ulimit -v` leaves a process at most");
  }
}

void check_ranks_placed(std::size_t ranks) {
  constexpr std::size_t max_placed = 20'000'000;
  if (ranks <= max_placed) return;
  throw InputError("the sweep's placements have over {} ranks in all; split it", max_placed);
}

void check_ranks_placed(std::span<const Case> cases) {
  std::set<std::tuple<std::string_view, std::string_view, int, int>> placements;
  std::size_t ranks = 0;
  for (const Case& asked : cases) {
    if (placements.emplace(asked.machine.text, asked.placement.text, asked.nodes, asked.ranks)
            .second) {
      ranks += std::min(asked.ranks, max_ranks);
    }
  }
  check_ranks_placed(ranks);
}

}  // namespace shmsim
