// Replays the calls of one recorded rank.
#pragma once

#include "shmsim/scenarios/nonblocking/schedules.hpp"
#include "shmsim/tools/replay/arrival_times.hpp"
#include "shmsim/tools/replay/compute_replay.hpp"
#include "shmsim/tools/replay/prediction.hpp"

namespace shmsim {

/// What all ranks of a replay share.
struct ReplayState {
  /// Sums over the ranks.
  struct CallTotals {
    std::uint64_t calls = 0;
    double seconds = 0;
    double imbalance_s = 0;
    double recorded_s = 0;
    std::set<std::string> ran;
  };

  const Recording& recorded;
  ReplayOptions options;
  Schedules schedules;

  ArrivalTimes arrival_times;
  std::map<std::pair<std::uint32_t, std::size_t>, CallTotals> totals;  ///< By function and size.
  std::vector<bool> in_mpi = std::vector<bool>(recorded.ranks());
  std::vector<bool> has_started = std::vector<bool>(recorded.ranks());
  Duration slowest{};
  std::uint64_t messages = 0;
  std::vector<RankCores> cores;
  ComputeTotals compute;
};

/// Collective over the job.
void replay_rank(Comm& world, ReplayState& state);

}  // namespace shmsim
