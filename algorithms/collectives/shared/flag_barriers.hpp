// Barriers on counters in shared memory (Mellor-Crummey and Scott, "Algorithms for Scalable
// Synchronization on Shared-Memory Multiprocessors", 1991). Counters only grow, so none is reset.
#pragma once

#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"

namespace shmsim::collectives {

/// Every rank increments one counter, and the last to arrive sets a flag that the others poll. With
/// two ranks, the waiting rank polls the counter itself, since that delays no other rank.
template <Transport T>
class CentralBarrier final : public Plan {
 public:
  CentralBarrier(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team),
        words_(team.allocate(2 * padded_word_bytes, Home::with(0), "the central barrier")) {}

  void run(const Call& /*call*/) override {
    Word* arrivals = word_at(words_.data());
    Word* episodes = word_at(words_.data() + padded_word_bytes);
    ++episode_;
    const std::uint64_t all = episode_ * team_.size;
    const bool last = team_.transport.fetch_add(arrivals, 1, acq_rel) + 1 == all;
    if (team_.size <= 2) {
      if (!last) team_.wait_for(arrivals, all);
    } else if (last) {
      team_.transport.store(episodes, episode_, release);
    } else {
      team_.wait_for(episodes, episode_);
    }
  }

 private:
  Team<T> team_;
  SharedBlock<T> words_;
  std::uint64_t episode_ = 0;
};

inline constexpr Parameter ways{
    .name = "radix", .help = "Ranks that meet in each round", .preset = "2", .min = 2, .max = 64};

/// Takes log P rounds, to the base of the radix. In each round a rank sets its flag, and then waits
/// for the ranks that are behind it by multiples of the round's distance.
template <Transport T>
class DisseminationBarrier final : public Plan {
 public:
  DisseminationBarrier(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        radix_(arguments.integer(ways)),
        flags_(team.allocate_parts(max_rounds * padded_word_bytes, "the dissemination barrier")) {}

  void run(const Call& /*call*/) override {
    ++episode_;
    for (int round = 0, hop = 1; hop < team_.size; ++round, hop *= radix_) {
      const int reach = std::min(team_.size, hop * radix_);
      team_.transport.store(word_at(flag(0, round)), episode_, release);
      for (int behind = hop; behind < reach; behind += hop) {
        team_.wait_for(word_at(flag(behind, round)), episode_);
        if (behind > hop) continue;
        // Once the first has arrived, the others probably have.
        for (int other = 2 * hop; other < reach; other += hop) {
          team_.transport.prefetch(flag(other, round));
        }
      }
    }
  }

 private:
  static constexpr std::size_t max_rounds = 32;

  std::byte* flag(int behind, int round) const {
    const int rank = team_.rank - behind;
    return flags_[rank < 0 ? rank + team_.size : rank] + round * padded_word_bytes;
  }

  Team<T> team_;
  int radix_;
  SharedParts<T> flags_;
  std::uint64_t episode_ = 0;
};

template <class On>
void add_flag_barriers(Registry& registry) {
  registry.add({Collective::barrier, "shm_central", "One shared counter, and one flag for all",
                On::template direct<CentralBarrier>()});
  registry.add({Collective::barrier,
                "shm_dissemination",
                "Flags of the ranks at distance 1, k, k^2, ... behind",
                On::template direct<DisseminationBarrier>(),
                {ways}});
}

}  // namespace shmsim::collectives
