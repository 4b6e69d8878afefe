// One rank's clock, and its synchronisation with the clocks of the other ranks.
//
// Before a rank touches anything that others can see, it waits for its turn: the moment when its
// clock is the earliest. Shared state therefore changes in time order. Small accesses in quick
// succession share one turn, just as hardware serves them with one ownership of a line.
#pragma once

#include <cassert>

#include "shmsim/sim/kernel/scheduler.hpp"
#include "shmsim/sim/memory/node.hpp"

namespace shmsim::sim {

class RankClock {
 public:
  RankClock(Scheduler& scheduler, int rank, const Options& options)
      : scheduler_(scheduler),
        observer_(options.observer),
        never_(scheduler.never()),
        rank_(rank),
        run_ahead_(options.run_ahead) {}

  int rank() const { return rank_; }
  Instant now() const { return now_; }
  Instant never() const { return never_; }
  Observer* observer() const { return observer_; }

  void spend(Activity activity, Duration duration) { move_to(activity, now_ + duration); }
  void spend_until(Activity activity, Instant until) { move_to(activity, std::max(now_, until)); }

  void idle_until(Instant until) {
    const Instant from = now_;
    spend_until(Activity::idle, until);
    idle_time_ += now_ - from;
  }
  Duration idle_time() const { return idle_time_; }

  /// Records the store that will end the next idle interval, for the observer.
  void will_wake_for(const Cause& cause) { waking_cause_ = cause; }

  /// Spends time on work that no other rank can see or affect. This ends the rank's turn.
  void work_alone(Activity activity, Duration duration) {
    spend(activity, duration);
    has_turn_ = false;
    ++turn_;
    if (!run_ahead_) [[unlikely]] {
      scheduler_.sleep_until(rank_, now_);
    }
  }

  /// True if no other rank can have run since this rank last took its turn.
  bool has_turn() const { return has_turn_; }
  /// A counter that changes whenever a turn begins or ends.
  std::uint64_t turn() const { return turn_; }

  void take_turn() {
    if (!has_turn_ || now_ - turn_began_ > turn_length) sleep_until(now_);
  }

  /// Returns the wake-up time, which `wake_by` can bring forward. This does not advance the clock.
  Instant sleep_until(Instant due) {
    turn_began_ = scheduler_.sleep_until(rank_, due);
    has_turn_ = true;
    ++turn_;
    return turn_began_;
  }

  /// Another rank calls this while this one sleeps. Returns whether the wake-up became earlier.
  bool wake_by(Instant due) { return scheduler_.wake_earlier(rank_, std::max(due, now_)); }

 private:
  /// How long one turn may last. This is well below the time in which any core can observe
  /// another's access.
  static constexpr Duration turn_length = nanoseconds(4);

  void move_to(Activity activity, Instant until) {
    assert(until >= now_);
    const Instant from = std::exchange(now_, until);
    if (observer_ != nullptr) [[unlikely]] {
      notify_observer(activity, from);
    }
  }

  [[gnu::cold, gnu::noinline]] void notify_observer(Activity activity, Instant from) const {
    if (from == now_) return;
    observer_->spent(rank_, activity, from, now_,
                     activity == Activity::idle ? waking_cause_ : Cause{});
  }

  Scheduler& scheduler_;
  Observer* observer_;
  Instant never_;
  int rank_;
  bool run_ahead_;
  bool has_turn_ = false;
  std::uint64_t turn_ = 1;
  Instant now_;
  Instant turn_began_;
  Duration idle_time_{};
  Cause waking_cause_;
};

}  // namespace shmsim::sim
