// Measures a thread's CPU time without a system call for every MPI call.
//
// Reading the CPU clock is a system call, which on a virtual machine costs fifty times as much as
// reading the wall clock. A thread cannot have been descheduled during a short interval (a lap), so
// the CPU clock is read only after a long one.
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

class CpuTimer {
 public:
  CpuTimer()
      : start_(read_clock(CLOCK_MONOTONIC)), cpu_start_(read_clock(CLOCK_THREAD_CPUTIME_ID)) {}

  /// The end of the last lap.
  Nanoseconds now() const { return now_; }

  /// Ends a lap, and returns this thread's CPU time in it.
  Nanoseconds lap() {
    const Nanoseconds before = std::exchange(now_, read_clock(CLOCK_MONOTONIC));
    const Nanoseconds wall = now_ - before;
    if (wall < shortest_preemption()) return wall;
    const Nanoseconds ran = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_start_;
    const Nanoseconds descheduled_before = std::exchange(descheduled_, now_ - start_ - ran);
    const Nanoseconds used = wall - (descheduled_ - descheduled_before);
    // The system call is a likely place to lose the core, and that time belongs to no lap.
    const Nanoseconds asked = std::exchange(now_, read_clock(CLOCK_MONOTONIC));
    if (now_ - asked >= shortest_preemption()) descheduled_ += now_ - asked;
    return std::clamp(used, Nanoseconds{}, wall);
  }

 private:
  /// The shortest lap in which the thread may have been descheduled. Ranks that share a core yield
  /// it to each other for only a few microseconds at a time.
  Nanoseconds shortest_preemption() const {
    const bool shares_core = descheduled_ * 4 > now_ - start_;
    return std::chrono::microseconds(shares_core ? 3 : 50);
  }

  Nanoseconds start_;
  Nanoseconds cpu_start_;
  Nanoseconds now_ = start_;
  Nanoseconds descheduled_{};
};

}  // namespace shmsim::recording
