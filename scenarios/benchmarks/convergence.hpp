// How many calls a simulated benchmark times.
#pragma once

#include <cstdint>
#include <vector>

#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/benchmarks/call_limit.hpp"

namespace shmsim {

/// The length of the reference run. The mean of a shorter run should be within 2% of its mean.
inline constexpr int reference_calls = 1000;

/// The messages that a rank sends for one call: `in_call`, plus those of the barrier after it.
std::int64_t simulated_messages(std::uint64_t in_call, int ranks);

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
  bool is_time_to_judge(int calls) const;
  bool settled(int calls) const;

  std::int64_t messages_to_go_;
  std::int64_t fragments_;
  std::uint64_t turns_ = 0;
  std::vector<Duration> totals_;  // Each rank's total time when it last asked.
  std::vector<Duration> times_;   // Each call's time, summed over the ranks that reported it.
  std::vector<int> reports_;      // How many ranks have reported each call.
  CallLimit limit_{reference_calls};
};

}  // namespace shmsim
