// How long a simulated benchmark warms up.
//
// On its first lap through its memory, a queue uses lines that no reader has cached yet, so its
// stores are cheaper than later ones. The simulator counts such new lines for any queue or
// algorithm, and the warm-up lasts until they no longer matter.
#pragma once

#include <algorithm>
#include <cstdint>

#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"

namespace shmsim {

namespace sim {
class Transport;
}  // namespace sim

/// The length of the reference run. The mean of a shorter run should be within 2% of its mean.
inline constexpr int reference_calls = 1000;

/// The first lap is over after this many calls in a row that are not part of it. One is not enough,
/// since two short records share a line.
inline constexpr int calls_after_first_lap = 2;

/// Whether a rank can get several calls ahead of another. It cannot if barriers separate the calls,
/// or if each rank's result needs data from all.
bool ranks_can_run_ahead(const Benchmark& benchmark);

/// What one rank did in one call.
struct CallSample {
  bool in_first_lap = false;  ///< The rank used enough new lines to affect its time.
  std::int64_t messages = 0;  ///< Including those of the barrier between calls.
  std::uint64_t turns = 0;    ///< A measure of the work of simulating the call.
  bool had_faults = false;    ///< Page faults took over a thousandth of the rank's time.
};

/// Reads the simulator's counters for one rank.
class CallSampler {
 public:
  CallSampler(Comm& comm, const BenchmarkRank& rank);

  /// Returns what the rank has done since the last sample.
  CallSample sample();

 private:
  const sim::Transport& transport_;
  const BenchmarkRank& rank_;
  std::int64_t barrier_messages_;
  std::int64_t new_lines_;
  std::uint64_t turn_;
  Duration fault_time_;
  Instant since_;
};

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

/// The warm-up before a given number of timed calls. All ranks of a simulation share one.
class Warmup {
 public:
  /// Where calls are costly to simulate, a short run gets a short warm-up. The first lap takes at
  /// least `lap` calls.
  Warmup(int timed_calls, int most_calls, int lap = 0);

  /// Makes untimed calls until the first lap is over.
  void run(Comm& comm, BenchmarkRank& rank);

 private:
  bool go_on(int done);

  int free_calls_;  // This many calls are exempt from the budget of messages.
  std::int64_t messages_to_go_;
  CallLimit limit_;
  int first_lap_calls_;
};

}  // namespace shmsim
