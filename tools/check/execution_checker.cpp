#include "shmsim/tools/check/execution_checker.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/sim/memory/address_space.hpp"

namespace shmsim {
namespace {

using namespace std::chrono_literals;
using Kind = sim::MemoryOperation::Kind;

/// A rank counts as spinning after more than this many consecutive loads or polls.
constexpr int spin_polls = 64;

Fault race_fault(const sim::MemoryOperation& later, EventNumber event,
                 const sim::RaceDetector::Race& race) {
  const auto verb = [](bool writes) { return writes ? "writes" : "reads"; };
  return {Fault::Kind::race,
          later.rank,
          {{fmt::format("rank {} {} bytes {} to {} of {}", race.earlier.rank,
                        verb(race.earlier.writes), race.begin, race.end - 1, later.label),
            race.earlier.event},
           {fmt::format("rank {} {} them", later.rank, verb(later.kind == Kind::write)), event},
           {"no release by the first and acquire by the second lie between the two"}}};
}

}  // namespace

// The seed picks how often ranks pause, from never to very often. In most schedules, one rank is
// also made much slower than the others.
ExecutionChecker::ExecutionChecker(int ranks, std::uint64_t seed, EventNumber livelock_events)
    : random_(seed), races_(ranks), livelock_events_(livelock_events) {
  constexpr std::array<std::uint64_t, 4> pause_intervals{0, 256, 32, 4};
  ranks_.assign(ranks, {pause_intervals[random_() % pause_intervals.size()]});
  if (random_() % 4 > 0) ranks_[random_() % ranks].pauses_one_in = 2;
}

EventNumber ExecutionChecker::note(int rank) {
  ranks_[rank].last_event = ++events_;
  if (const auto wanted = stacks_.find(events_); wanted != stacks_.end()) {
    wanted->second = call_stack();
  }
  return events_;
}

Duration ExecutionChecker::performed(const sim::MemoryOperation& operation) {
  // Memory is freed by destructors, which must not throw.
  if (operation.kind == Kind::free) {
    races_.see(operation, events_);
    return {};
  }
  const EventNumber event = note(operation.rank);
  if (const auto race = races_.see(operation, event)) throw race_fault(operation, event, *race);
  // Progress through buffers is tracked only in long calls, since most calls end well before the
  // limit.
  if (event - last_call_ > livelock_events_ / 2 && advances(operation)) last_progress_ = event;
  if (event - last_progress_ > livelock_events_) throw livelock(operation.rank);
  return pause(ranks_[operation.rank], operation.kind);
}

void ExecutionChecker::finished_a_call() {
  last_progress_ = last_call_ = events_;
  accesses_.clear();
}

// Whether the operation counts as progress through a buffer. An algorithm may process a buffer in
// pieces of any size, so the number of events in a call has no bound. But an algorithm that
// accesses one piece more than a few times per rank is in a loop. Shared memory does not count,
// since the queues always reuse it.
bool ExecutionChecker::advances(const sim::MemoryOperation& operation) {
  using Memory = sim::AddressSpace;
  if (operation.kind != Kind::read && operation.kind != Kind::write) return false;
  if (Memory::kind_of(Memory::pointer_to({operation.allocation})) == Memory::Kind::shared) {
    return false;
  }
  return ++accesses_[operation.allocation + operation.offset] <= 4 * ranks_.size();
}

Duration ExecutionChecker::pause(Rank& rank, Kind kind) {
  // A spinning rank backs off. Otherwise its polls would reach the livelock limit while it waits
  // for a slow peer.
  rank.polls = kind == Kind::load || kind == Kind::poll ? rank.polls + 1 : 0;
  if (rank.polls > spin_polls) return std::min(rank.polls, 1000) * 10ns;
  if (rank.pauses_one_in == 0 || random_() % rank.pauses_one_in != 0) return {};
  // Pauses range from the time of a cache line transfer to that of an interrupt. Each power of two
  // is equally likely.
  return 10ns * (std::int64_t{1} << random_() % 12);
}

Fault ExecutionChecker::livelock(int rank) const {
  Fault fault(
      Fault::Kind::livelock, rank,
      {{fmt::format("no rank has finished a call or got further in a buffer in {} operations",
                    livelock_events_)}});
  for (int other = 0; other < std::ssize(ranks_); ++other) {
    if (events_ - last_event(other) > livelock_events_ / 2) continue;
    fault.details.push_back({fmt::format("rank {} goes on and on", other), last_event(other)});
  }
  return fault;
}

}  // namespace shmsim
