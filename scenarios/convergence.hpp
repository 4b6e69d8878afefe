// Decides, while a simulated benchmark runs, after how many calls its mean is known.
#pragma once

#include <span>
#include <vector>

#include "shmsim/base/units.hpp"

namespace shmsim {

/// The run whose mean a shorter one stands for.
inline constexpr int reference_calls = 1000;

/// Whether the mean of these times is within 2% of what `reference_calls` of them would give.
bool settled(std::span<const Duration> times);

/// One for all ranks of a simulation, which thereby stop after the same call without a message.
class Convergence {
 public:
  Convergence(int ranks, int least_calls);

  /// Each rank asks before each call, with the time that its `done` calls have taken in total.
  bool go_on(int rank, int done, Duration total);

 private:
  int least_calls_;
  std::vector<Duration> totals_;  // Of each rank, when it last asked.
  std::vector<Duration> times_;   // Of each call, summed over the ranks that have reported it.
  std::vector<int> reports_;      // Of each call.
  int started_ = 0;               // The calls that some rank has begun, and so all must make.
  int limit_ = reference_calls;
};

}  // namespace shmsim
