// What all ranks of a replay share.
#pragma once

#include "shmsim/tools/replay/meetings.hpp"
#include "shmsim/tools/replay/prediction.hpp"

namespace shmsim {

struct Stage {
  /// Sums over the ranks.
  struct Tally {
    std::uint64_t calls = 0;
    double seconds = 0;
    double imbalance_s = 0;
    double recorded_s = 0;
    std::set<std::string> ran;
  };

  const Recording& recorded;
  ReplayOptions options;
  /// For non-blocking collectives, which the libraries build from messages alone.
  Library background_library;

  Meetings meetings;
  std::map<std::pair<std::uint32_t, std::size_t>, Tally> tallies;  ///< By function and size.
  std::vector<bool> in_mpi = std::vector<bool>(recorded.ranks());
  Duration slowest{};
  double compute_s = 0;
};

}  // namespace shmsim
