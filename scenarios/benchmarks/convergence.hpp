// How many calls a simulated benchmark times.
#pragma once

#include <cstdint>
#include <vector>

#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/benchmarks/call_limit.hpp"

namespace shmsim {

/// The run whose mean a shorter one should match within 2%.
inline constexpr int reference_calls = 1000;

/// A rank's own in one call, and those of the barrier after it.
std::int64_t simulated_messages(std::uint64_t in_call, int ranks);

/// One for all ranks of a simulation.
///
/// They stop when the four quarters of the calls so far agree, which a periodic cost allows and a
/// drift or noise does not. But times can also stay level and then step, so calls that are cheap to
/// simulate go on for longer. An expensive case also stops if its quarters agree roughly and the
/// standard error of its mean is small.
class Convergence {
 public:
  Convergence(const Benchmark& benchmark, int ranks);

  /// Each rank asks before each call, with the time that its `done` calls have taken in total, and
  /// the messages that it sent and the turns that it took in the last.
  bool go_on(int rank, int done, Duration total, std::uint64_t messages, std::uint64_t turns);

 private:
  bool is_expensive() const;
  bool is_time_to_judge(int calls) const;
  bool settled(int calls) const;

  std::int64_t messages_to_go_;
  std::int64_t fragments_;
  std::uint64_t turns_ = 0;
  std::vector<Duration> totals_;  // Of each rank, when it last asked.
  std::vector<Duration> times_;   // Of each call, summed over the ranks that have reported it.
  std::vector<int> reports_;      // Of each call.
  CallLimit limit_{reference_calls};
};

}  // namespace shmsim
