// Measures the CPU time of a rank's threads other than the one that makes the MPI calls.
#pragma once

#include <algorithm>
#include <vector>

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::recording {

/// Replaces the vector's contents by the CPU time of each other thread so far. A thread keeps its
/// position. Any thread may call it.
using ReadThreads = void (*)(std::vector<Nanoseconds>&);

class ThreadTimes {
 public:
  struct Lap {
    Nanoseconds longest{};
    Nanoseconds total{};
  };

  explicit ThreadTimes(ReadThreads read) : read_(read) {}

  std::int64_t threads() const { return std::ssize(times_); }

  /// What the threads have used since the last call.
  Lap lap() {
    std::swap(times_, before_);
    read_(times_);
    before_.resize(times_.size());
    Lap used;
    for (std::size_t thread = 0; thread < times_.size(); ++thread) {
      const Nanoseconds time = std::max(Nanoseconds{}, times_[thread] - before_[thread]);
      used.longest = std::max(used.longest, time);
      used.total += time;
    }
    return used;
  }

 private:
  ReadThreads read_;
  std::vector<Nanoseconds> times_;
  std::vector<Nanoseconds> before_;
};

}  // namespace shmsim::recording
