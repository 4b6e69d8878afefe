#include "shmsim/tools/check/inspector.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/sim/memory/address_space.hpp"

namespace shmsim {
namespace {

using namespace std::chrono_literals;
using Kind = sim::Operation::Kind;

/// A rank counts as spinning after more than this many consecutive loads or polls.
constexpr int spin_looks = 64;

Fault race_fault(const sim::Operation& later, EventNumber event,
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
Inspector::Inspector(int ranks, std::uint64_t seed, EventNumber patience)
    : random_(seed), races_(ranks), patience_(patience) {
  constexpr std::array<std::uint64_t, 4> roughness{0, 256, 32, 4};
  ranks_.assign(ranks, {roughness[random_() % roughness.size()]});
  if (random_() % 4 > 0) ranks_[random_() % ranks].pauses_one_in = 2;
}

EventNumber Inspector::note(int rank) {
  ranks_[rank].last_event = ++events_;
  if (const auto wanted = stacks_.find(events_); wanted != stacks_.end()) {
    wanted->second = call_stack();
  }
  return events_;
}

Duration Inspector::performed(const sim::Operation& operation) {
  // Memory is freed by destructors, which must not throw.
  if (operation.kind == Kind::free) {
    races_.see(operation, events_);
    return {};
  }
  const EventNumber event = note(operation.rank);
  if (const auto race = races_.see(operation, event)) throw race_fault(operation, event, *race);
  // Progress through buffers is tracked only in long calls, since most calls end well before the
  // limit.
  if (event - last_call_ > patience_ / 2 && advances(operation)) last_progress_ = event;
  if (event - last_progress_ > patience_) throw livelock(operation.rank);
  return pause(ranks_[operation.rank], operation.kind);
}

void Inspector::finished_a_call() {
  last_progress_ = last_call_ = events_;
  accesses_.clear();
}

// Whether the operation counts as progress through a buffer. An algorithm may process a buffer in
// pieces of any size, so the number of events in a call has no bound. But an algorithm that
// accesses one piece more than a few times per rank is in a loop. Shared memory does not count,
// since the queues always reuse it.
bool Inspector::advances(const sim::Operation& operation) {
  using Memory = sim::AddressSpace;
  if (operation.kind != Kind::read && operation.kind != Kind::write) return false;
  if (Memory::kind_of(Memory::pointer_to({operation.allocation})) == Memory::Kind::shared) {
    return false;
  }
  return ++accesses_[operation.allocation + operation.offset] <= 4 * ranks_.size();
}

Duration Inspector::pause(Rank& rank, Kind kind) {
  // A spinning rank backs off. Otherwise its polls would reach the livelock limit while it waits
  // for a slow peer.
  rank.looks = kind == Kind::load || kind == Kind::poll ? rank.looks + 1 : 0;
  if (rank.looks > spin_looks) return std::min(rank.looks, 1000) * 10ns;
  if (rank.pauses_one_in == 0 || random_() % rank.pauses_one_in != 0) return {};
  // Pauses range from the time of a cache line transfer to that of an interrupt. Each power of two
  // is equally likely.
  return 10ns * (std::int64_t{1} << random_() % 12);
}

Fault Inspector::livelock(int rank) const {
  Fault fault(
      Fault::Kind::livelock, rank,
      {{fmt::format("no rank has finished a call or got further in a buffer in {} operations",
                    patience_)}});
  for (int other = 0; other < std::ssize(ranks_); ++other) {
    if (events_ - last_event(other) > patience_ / 2) continue;
    fault.clues.push_back({fmt::format("rank {} goes on and on", other), last_event(other)});
  }
  return fault;
}

}  // namespace shmsim
