// Finds a deadlock among forked ranks: a time throughout which each had ended or was in one wait.
#pragma once

#include <atomic>
#include <chrono>
#include <span>

#include "shmsim/native/system.hpp"

namespace shmsim::native {

class Vigil {
 public:
  /// Before the ranks are forked.
  explicit Vigil(int ranks);

  /// A rank's `Job::idle`. Throws RunError.
  void still_waits(int rank, bool is_new_wait);
  void has_ended(int rank);

 private:
  using Clock = std::chrono::steady_clock;

  /// A rank's last long wait.
  struct Wait {
    std::atomic<Clock::time_point> since;
    std::atomic<Clock::time_point> in_vain_until;
  };

  InheritedMemory memory_;
  std::span<Wait> waits_;
  // Of this process's present wait.
  Clock::time_point since_;
  Clock::time_point last_call_;
};

}  // namespace shmsim::native
