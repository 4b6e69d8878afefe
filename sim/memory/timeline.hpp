// One rank's clock, and when it must fall in step with the others.
//
// A rank takes its turn before it touches anything that others can see, so shared state changes in
// the order of time. Small accesses in quick succession share one turn, as they share one ownership
// of a line in hardware.
#pragma once

#include "shmsim/sim/kernel/kernel.hpp"
#include "shmsim/sim/memory/node.hpp"

namespace shmsim::sim {

class Timeline {
 public:
  Timeline(Kernel& kernel, int rank, const Options& options)
      : kernel_(kernel),
        observer_(options.observer),
        never_(kernel.never()),
        rank_(rank),
        run_ahead_(options.run_ahead) {}

  int rank() const { return rank_; }
  Instant now() const { return now_; }
  Instant never() const { return never_; }
  Observer* observer() const { return observer_; }

  void spend(Activity activity, Duration duration) { move_to(activity, now_ + duration); }
  void spend_until(Activity activity, Instant until) { move_to(activity, std::max(now_, until)); }

  /// For an observer: why the next idle time ends.
  void will_wake_for(const Cause& cause) { waking_cause_ = cause; }

  /// Work that no other rank can see or affect.
  void work_alone(Activity activity, Duration duration) {
    spend(activity, duration);
    has_turn_ = false;
    ++turn_;
    if (!run_ahead_) [[unlikely]] {
      kernel_.sleep_until(rank_, now_);
    }
  }

  /// Whether no other rank can have run since this one's last turn.
  bool has_turn() const { return has_turn_; }
  /// Changes whenever a turn begins or ends.
  std::uint64_t turn() const { return turn_; }

  void take_turn() {
    if (!has_turn_ || now_ - turn_began_ > turn_length) sleep_until(now_);
  }

  /// Returns the time of waking, which `wake_by` can bring forward. The clock does not move.
  Instant sleep_until(Instant due) {
    turn_began_ = kernel_.sleep_until(rank_, due);
    has_turn_ = true;
    ++turn_;
    return turn_began_;
  }

  /// For another rank to call while this one sleeps. Returns whether that made a difference.
  bool wake_by(Instant due) { return kernel_.hasten(rank_, std::max(due, now_)); }

 private:
  /// Well below the time in which any core can learn of another's access.
  static constexpr Duration turn_length = nanoseconds(4);

  void move_to(Activity activity, Instant until) {
    const Instant from = std::exchange(now_, until);
    if (observer_ != nullptr) [[unlikely]] {
      tell_observer(activity, from);
    }
  }

  [[gnu::cold, gnu::noinline]] void tell_observer(Activity activity, Instant from) const {
    if (from == now_) return;
    observer_->spent(rank_, activity, from, now_,
                     activity == Activity::idle ? waking_cause_ : Cause{});
  }

  Kernel& kernel_;
  Observer* observer_;
  Instant never_;
  int rank_;
  bool run_ahead_;
  bool has_turn_ = false;
  std::uint64_t turn_ = 1;
  Instant now_;
  Instant turn_began_;
  Cause waking_cause_;
};

}  // namespace shmsim::sim
