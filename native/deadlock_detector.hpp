// Detects a deadlock among forked ranks: a long interval throughout which every rank had either
// ended or stayed in a single wait.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <span>
#include <utility>

#include "shmsim/base/errors.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {

class DeadlockDetector {
 public:
  /// Must be constructed before the ranks are forked.
  explicit DeadlockDetector(int ranks)
      : memory_(ranks * sizeof(Wait)), waits_(reinterpret_cast<Wait*>(memory_.data()), ranks) {
    std::ranges::uninitialized_value_construct(waits_);
  }

  /// Serves as a rank's `Job::idle` hook. Throws RunError on a deadlock.
  void still_waits(int rank, bool is_new_wait) {
    // The rank has polled since its previous call, but may have been descheduled right afterwards.
    // The wait is therefore known to be unsatisfied only up to that previous call.
    const Clock::time_point polled_after = std::exchange(last_call_, Clock::now());
    if (is_new_wait) since_ = last_call_;
    if (polled_after - since_ < long_wait) return;
    waits_[rank].since = since_;
    waits_[rank].unsatisfied_until = polled_after;

    Clock::time_point from = since_;
    Clock::time_point until = polled_after;
    for (const Wait& wait : waits_) {
      until = std::min(until, wait.unsatisfied_until.load());
      from = std::max(from, wait.since.load());
      if (until - from < long_wait) return;
    }
    throw RunError("deadlock: every rank waits or has ended; `shmsim simulate` says for what");
  }

  void has_ended(int rank) {
    waits_[rank].since = Clock::now();
    waits_[rank].unsatisfied_until = Clock::time_point::max();
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// A wait shorter than this does not touch the detector's shared memory, and so disturbs no
  /// timing.
  static constexpr std::chrono::milliseconds long_wait{500};

  /// A rank's last long wait.
  struct Wait {
    std::atomic<Clock::time_point> since;
    std::atomic<Clock::time_point> unsatisfied_until;
  };

  InheritedMemory memory_;
  std::span<Wait> waits_;
  // These describe this process's current wait.
  Clock::time_point since_;
  Clock::time_point last_call_;
};

}  // namespace shmsim::native
