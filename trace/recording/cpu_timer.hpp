// Measures a thread's CPU time without a system call for every MPI call.
//
// Reading the CPU clock is a system call, which on a virtual machine costs thirty times as much as
// reading the wall clock, and slows the code that follows it. So an interval (a lap) counts with
// its wall time unless it is long. What is long depends on how much the thread has been
// descheduled.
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

/// `read` is a parameter so that tests can supply the time.
template <auto read = read_clock>
class CpuTimer {
 public:
  /// The end of the last lap.
  Nanoseconds ended() const { return ended_; }
  /// The start of this lap. It is later if the timer has read the CPU clock in between.
  Nanoseconds began() const { return began_; }

  /// Ends a lap, and returns this thread's CPU time in it.
  Nanoseconds lap() {
    ended_ = read(CLOCK_MONOTONIC);
    const Nanoseconds wall = ended_ - std::exchange(began_, ended_);
    if (wall >= shortest_checked_) return std::clamp(wall - check(), Nanoseconds{}, wall);
    if (ended_ - checked_ >= longest_unchecked) check();
    return wall;
  }

 private:
  /// A thread that sleeps often but briefly is noticed after this time.
  static constexpr Nanoseconds longest_unchecked = std::chrono::milliseconds(2);

  /// Returns for how long the thread has been descheduled since the last check.
  Nanoseconds check() {
    const Nanoseconds ran = read(CLOCK_THREAD_CPUTIME_ID) - cpu_start_;
    const Nanoseconds before = std::exchange(descheduled_, ended_ - start_ - ran);
    const Nanoseconds lost = descheduled_ - before;
    shortest_checked_ = shortest_to_check();
    // The system call is a likely place to lose the core, and that time belongs to no lap.
    checked_ = began_ = read(CLOCK_MONOTONIC);
    if (began_ - ended_ >= shortest_checked_) descheduled_ += began_ - ended_;
    return lost;
  }

  /// Ranks that share a core yield it to each other for only a few microseconds at a time. On a
  /// core of its own, a rank's brief interruptions count as its time, up to one part in 32.
  Nanoseconds shortest_to_check() const {
    using namespace std::chrono_literals;
    const Nanoseconds elapsed = ended_ - start_;
    if (4 * descheduled_ > elapsed) return 3us;
    return 32 * descheduled_ > elapsed ? 50us : 1ms;
  }

  Nanoseconds start_ = read(CLOCK_MONOTONIC);
  Nanoseconds cpu_start_ = read(CLOCK_THREAD_CPUTIME_ID);
  Nanoseconds ended_ = start_;
  Nanoseconds began_ = start_;
  Nanoseconds checked_ = start_;
  Nanoseconds descheduled_{};
  Nanoseconds shortest_checked_{};
};

}  // namespace shmsim::recording
