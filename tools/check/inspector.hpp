// Watches one simulated job: disturbs its schedule, and throws a Fault at a race or a livelock.
#pragma once

#include <map>
#include <random>
#include <unordered_map>
#include <vector>

#include "shmsim/sim/observers/race_detector.hpp"
#include "shmsim/tools/check/fault.hpp"
#include "shmsim/tools/check/source_lines.hpp"

namespace shmsim {

class Inspector final : public sim::Observer {
 public:
  /// The seed decides the schedule. A livelock is `patience` events in which no rank ends a call or
  /// gets further in a buffer.
  Inspector(int ranks, std::uint64_t seed, EventNumber patience);

  /// Call stacks are slow to take, so a fault's are taken when its schedule is run again.
  void want_stack(EventNumber event) { stacks_.try_emplace(event); }
  const CallStack& stack(EventNumber event) const { return stacks_.at(event); }

  Duration performed(const sim::Operation& operation) override;

  /// Numbers something that the rank does now.
  EventNumber note(int rank);
  void finished_a_call();

  EventNumber last_event(int rank) const { return ranks_[rank].last_event; }
  const sim::RaceDetector& memory() const { return races_; }

 private:
  struct Rank {
    std::uint64_t pauses_one_in = 0;  ///< 0 for never.
    EventNumber last_event = 0;
    int looks = 0;  ///< Since it last did anything else.
  };

  bool advances(const sim::Operation& operation);
  Duration pause(Rank& rank, sim::Operation::Kind kind);
  Fault livelock(int rank) const;

  std::mt19937_64 random_;
  std::vector<Rank> ranks_;
  sim::RaceDetector races_;
  EventNumber patience_;
  EventNumber events_ = 0;
  EventNumber last_call_ = 0;  // When a rank last ended one.
  EventNumber last_progress_ = 0;
  /// Since a rank last ended a call: how often an access to a buffer began at each address.
  std::unordered_map<std::uintptr_t, std::size_t> accesses_;
  std::map<EventNumber, CallStack> stacks_;
};

}  // namespace shmsim
