// How many calls a simulated benchmark times.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// The length of the reference run. The mean of a shorter run should be within 2% of its mean.
inline constexpr int reference_calls = 1000;

/// The messages that a rank sends for one call: `in_call`, plus those of the barrier after it.
std::int64_t simulated_messages(std::uint64_t in_call, int ranks);

/// A limit on the number of calls. All ranks of a simulation share one, so they stop after the same
/// call without exchanging messages.
class CallLimit {
 public:
  explicit CallLimit(int most) : limit_(most) {}

  /// Whether no rank has yet begun a call beyond the first `done`.
  bool is_first_after(int done) const { return done == begun_; }

  /// Admits no further calls, except those that some rank has already begun.
  void close() { limit_ = begun_; }

  /// Whether a rank that has made `done` calls may make another. Each rank asks before each call.
  bool admits(int done) {
    if (done >= limit_) return false;
    begun_ = std::max(begun_, done + 1);
    return true;
  }

 private:
  int limit_;
  int begun_ = 0;
};

/// Decides when enough calls have been timed. All ranks of a simulation share one.
///
/// The ranks stop when the four quarters of the calls so far took about the same time. A periodic
/// cost passes this test, while drift or noise does not. Times can also stay level and then jump,
/// so calls that are cheap to simulate run for longer. An expensive case also stops if its quarters
/// agree roughly and the standard error of its mean is small.
class Convergence {
 public:
  Convergence(const Benchmark& benchmark, int ranks);

  /// Whether to make another call. Each rank asks before each call. `total` is the time of its
  /// `done` calls, and `messages` and `turns` count its sends and scheduler turns in the last one.
  bool go_on(int rank, int done, Duration total, std::uint64_t messages, std::uint64_t turns);

 private:
  bool is_expensive() const;
  bool is_time_to_test(int calls) const;
  bool has_converged(int calls) const;

  std::int64_t messages_to_go_;
  std::int64_t fragments_;
  std::uint64_t turns_ = 0;
  std::vector<Duration> totals_;  // Each rank's total time when it last asked.
  std::vector<Duration> times_;   // Each call's time, summed over the ranks that reported it.
  std::vector<int> reports_;      // How many ranks have reported each call.
  CallLimit limit_{reference_calls};
};

}  // namespace shmsim
