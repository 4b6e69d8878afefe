// How many calls a simulated benchmark makes, if the user does not say.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/benchmarks/warmup.hpp"

namespace shmsim {

/// Rings return their slots in batches, which makes one call in this many slower. That matters
/// only below `short_message_bytes`.
inline constexpr int slot_return_period = 16;
inline constexpr std::size_t short_message_bytes = 8 * kib;

/// The lap that the queue design declares, if the benchmark's messages are short enough for it to
/// matter. Otherwise 0.
int lap_of(const Benchmark& benchmark, const Messaging& messaging);

/// Decides which calls are warm-up, and when enough others have been timed. All ranks of a
/// simulation share one. Every call is timed, and those of the first lap are discarded afterwards.
///
/// The ranks stop when the four quarters of the timed calls took about the same time. A periodic
/// cost passes this test, while drift or noise does not. Times can also stay level and then jump,
/// so calls that are cheap to simulate run for longer. An expensive case also stops as soon as the
/// standard error of its mean is small enough.
class Convergence {
 public:
  /// It makes at most `most_calls` calls to warm up, and as many timed ones, but at least one.
  /// Given a `lap`, it warms up for that many calls and times a multiple of them, unless that would
  /// be too costly.
  Convergence(const Benchmark& benchmark, int ranks, int most_calls, int lap = 0);

  /// If not, a `Warmup` must come first. Ranks that run ahead can make all their calls before the
  /// slowest has finished its first lap.
  static bool finds_warm_up(const Benchmark& benchmark) {
    return !benchmark.iterations && !ranks_can_run_ahead(benchmark);
  }

  /// Whether a rank that has made `done` calls may make another. Each rank asks before each call.
  bool admits(int done);
  /// Each rank reports each call, counting from 0. If it does so before the barrier that follows
  /// the call, no rank begins a call in vain.
  void report(int call, Duration time, const CallSample& sample);

  /// The number of calls to discard. It is final once `admits` has returned false.
  int warm_up_calls() const { return warm_up_calls_; }

 private:
  /// The sums over the ranks that have reported a call.
  struct Sums {
    int ranks = 0;
    bool in_first_lap = false;
    std::int64_t messages = 0;
    std::uint64_t turns = 0;
  };

  int most_timed_calls() const;
  void extend_warm_up(int done, const Sums& call);
  bool has_converged(std::span<const Duration> times) const;

  int ranks_;
  int lap_;  // 0 if there is none, or if it has proved too long to simulate.
  int most_warm_up_calls_;
  int most_calls_;
  std::int64_t least_messages_;
  std::int64_t fragments_;       // About how many cells, slots or chunks a message fills.
  std::vector<Sums> sums_;       // For each call.
  std::vector<Duration> times_;  // For each call, summed over the ranks.
  int warm_up_calls_ = 0;
  bool is_warm_;
  std::int64_t timed_messages_ = 0;
  std::uint64_t turns_ = 0;
  CallLimit limit_;
};

}  // namespace shmsim
