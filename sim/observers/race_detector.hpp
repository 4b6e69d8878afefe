// Finds payload that two ranks use without release and acquire between them, by vector clocks.
//
// It follows C++'s rules, and not what x86 happens to guarantee. So a race is found in any schedule
// in which both accesses occur, even if their order was right and the result is too.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "shmsim/models/memory/interval_map.hpp"
#include "shmsim/sim/kernel/observer.hpp"

namespace shmsim::sim {

class RaceDetector {
 public:
  struct Access {
    int rank = -1;  ///< -1 for none.
    bool writes = false;
    std::uint64_t epoch = 0;  ///< The rank's own clock.
    std::uint64_t event = 0;  ///< As the caller numbers them.
  };

  /// What an access races with, and the bytes of the allocation at which it does.
  struct Race {
    Access earlier;
    std::size_t begin;
    std::size_t end;
  };

  explicit RaceDetector(int ranks);

  /// Takes every operation of a job, in the simulation's order.
  std::optional<Race> see(const Operation& operation, std::uint64_t event);

  /// Of an address in a simulated allocation.
  Access last_write(std::uintptr_t address) const;

 private:
  using Clock = std::vector<std::uint64_t>;

  struct Rank {
    Clock now;
    Clock at_release_fence;  ///< What a relaxed store publishes.
    Clock seen_relaxed;      ///< What the next acquire fence learns.
  };
  struct History {
    Access write;
    std::vector<Access> reads;  ///< Since then, the last of each rank.
  };
  struct Shadow {
    IntervalMap<History> payload{SIZE_MAX, {}};
    std::unordered_map<std::size_t, Clock> published;  ///< By each word's present value.
  };

  void synchronise(const Operation& operation);
  void fence(int rank, std::memory_order order);
  std::optional<Race> touch(const Operation& operation, std::uint64_t event);

  std::vector<Rank> ranks_;
  std::map<std::uintptr_t, Shadow> shadows_;  // By the allocation's address.
};

}  // namespace shmsim::sim
