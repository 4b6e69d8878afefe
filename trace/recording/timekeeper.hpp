// Tells CPU time from wall time, without asking the kernel at every call.
//
// The CPU clock is a system call, fifty times as dear as the wall clock on a virtual machine. A
// short lap cannot have lost the core, so only a long one is checked.
#pragma once

#include <algorithm>
#include <ctime>
#include <utility>

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::recording {

inline Nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

class Timekeeper {
 public:
  Timekeeper()
      : start_(read_clock(CLOCK_MONOTONIC)), cpu_start_(read_clock(CLOCK_THREAD_CPUTIME_ID)) {}

  /// The end of the last lap.
  Nanoseconds now() const { return now_; }

  /// Ends a lap, and returns for how much of it this thread ran.
  Nanoseconds lap() {
    const Nanoseconds before = std::exchange(now_, read_clock(CLOCK_MONOTONIC));
    const Nanoseconds wall = now_ - before;
    if (wall < shortest_absence()) return wall;
    const Nanoseconds ran = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_start_;
    const Nanoseconds absent_before = std::exchange(absent_, now_ - start_ - ran);
    now_ = read_clock(CLOCK_MONOTONIC);
    return std::clamp(wall - (absent_ - absent_before), Nanoseconds{}, wall);
  }

 private:
  /// Ranks that share a core yield it to each other for a few microseconds at a time.
  Nanoseconds shortest_absence() const {
    const bool shares_core = absent_ * 4 > now_ - start_;
    return std::chrono::microseconds(shares_core ? 3 : 50);
  }

  Nanoseconds start_;
  Nanoseconds cpu_start_;
  Nanoseconds now_ = start_;
  Nanoseconds absent_{};
};

}  // namespace shmsim::recording
