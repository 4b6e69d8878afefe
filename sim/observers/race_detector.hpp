// Uses vector clocks to find payload that two ranks access without a release and an acquire between
// them.
//
// The detector follows the C++ memory model, not the stronger guarantees of x86. It therefore finds
// a race in any schedule in which both accesses occur, even if they happened in the right order and
// gave the right result.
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
    std::uint64_t epoch = 0;  ///< The rank's own component of its vector clock.
    std::uint64_t event = 0;  ///< The number that the caller passed to `see`.
  };

  /// The earlier access of a race, and the range of the allocation in which the two conflict.
  struct Race {
    Access earlier;
    std::size_t begin;
    std::size_t end;
  };

  explicit RaceDetector(int ranks);

  /// Must be called for every operation of the job, in the order of the simulation.
  std::optional<Race> see(const MemoryOperation& operation, std::uint64_t event);

  /// Returns the last write to an address in a simulated allocation.
  Access last_write(std::uintptr_t address) const;

 private:
  using Clock = std::vector<std::uint64_t>;

  struct Rank {
    Clock now;
    Clock at_release_fence;  ///< The clock that a relaxed store publishes.
    Clock seen_relaxed;      ///< The clock that the next acquire fence merges into `now`.
  };
  struct Accesses {
    Access write;
    std::vector<Access> reads;  ///< Each rank's last read since that write.
  };
  struct Shadow {
    IntervalMap<Accesses> payload{SIZE_MAX, {}};
    /// For each word's offset, the clock that the word's current value publishes.
    std::unordered_map<std::size_t, Clock> published;
  };

  void synchronise(const MemoryOperation& operation);
  void fence(int rank, std::memory_order order);
  std::optional<Race> touch(const MemoryOperation& operation, std::uint64_t event);

  std::vector<Rank> ranks_;
  std::map<std::uintptr_t, Shadow> shadows_;  // By the allocation's address.
};

}  // namespace shmsim::sim
