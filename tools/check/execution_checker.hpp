// Observes one simulated job. It perturbs the schedule with random pauses, and throws a Fault on a
// data race or a livelock.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <map>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

#include "shmsim/sim/observers/race_detector.hpp"
#include "shmsim/tools/check/source_lines.hpp"

namespace shmsim {

/// The sequence number of an operation of a rank, counting from 1 across the job. It is the same in
/// every run of a schedule.
using EventNumber = std::uint64_t;

/// A fault in an algorithm, with the events that locate it.
struct Fault : std::exception {
  enum class Kind : std::uint8_t { wrong_result, deadlock, livelock, unreceived, race, error };
  static constexpr std::array<std::string_view, 6> kind_names{
      "wrong result", "deadlock", "livelock", "unreceived message", "race", "error"};

  /// One line of the fault's description. Unless `event` is 0, the event's source location is
  /// appended to it.
  struct Detail {
    std::string text;
    EventNumber event = 0;
  };

  Fault(Kind its_kind, int its_rank, std::vector<Detail> its_details)
      : kind(its_kind), rank(its_rank), details(std::move(its_details)) {}

  Kind kind;
  int rank;  ///< The rank in whose call the fault was detected.
  std::vector<Detail> details;
};

class ExecutionChecker final : public sim::Observer {
 public:
  /// The seed determines the schedule. A livelock is reported after `livelock_events` events in
  /// which no rank finishes a call or advances through a buffer.
  ExecutionChecker(int ranks, std::uint64_t seed, EventNumber livelock_events);

  /// Requests the call stack at an event. Capturing stacks is slow, so it is done only for a
  /// fault's events, in a second run of the schedule.
  void want_stack(EventNumber event) { stacks_.try_emplace(event); }
  const CallStack& stack(EventNumber event) const { return stacks_.at(event); }

  Duration performed(const sim::MemoryOperation& operation) override;

  /// Records an event of the rank, and returns its number.
  EventNumber note(int rank);
  void finished_a_call();

  EventNumber last_event(int rank) const { return ranks_[rank].last_event; }
  const sim::RaceDetector& memory() const { return races_; }

 private:
  struct Rank {
    /// The rank pauses after one in this many operations, on average. 0 means never.
    std::uint64_t pauses_one_in = 0;
    EventNumber last_event = 0;
    int polls = 0;  ///< Consecutive loads and polls.
  };

  bool advances(const sim::MemoryOperation& operation);
  Duration pause(Rank& rank, sim::MemoryOperation::Kind kind);
  Fault livelock(int rank) const;

  std::mt19937_64 random_;
  std::vector<Rank> ranks_;
  sim::RaceDetector races_;
  EventNumber livelock_events_;
  EventNumber events_ = 0;
  EventNumber last_call_ = 0;  // The event at which a rank last finished a call.
  EventNumber last_progress_ = 0;
  /// For each address, the number of buffer accesses that began there since a rank last finished a
  /// call.
  std::unordered_map<std::uintptr_t, std::size_t> accesses_;
  std::map<EventNumber, CallStack> stacks_;
};

}  // namespace shmsim
