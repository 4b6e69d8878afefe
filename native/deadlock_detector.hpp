// Detects a deadlock among forked ranks: a long interval throughout which every rank had either
// ended or stayed in a single wait.
#pragma once

#include <atomic>
#include <chrono>
#include <span>

#include "shmsim/native/system.hpp"

namespace shmsim::native {

class DeadlockDetector {
 public:
  /// Must be constructed before the ranks are forked.
  explicit DeadlockDetector(int ranks);

  /// Serves as a rank's `Job::idle` hook. Throws RunError on a deadlock.
  void still_waits(int rank, bool is_new_wait);
  void has_ended(int rank);

 private:
  using Clock = std::chrono::steady_clock;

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
