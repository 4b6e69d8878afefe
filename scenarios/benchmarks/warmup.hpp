// How long a simulated benchmark warms up.
//
// On its first pass through its memory, a queue uses lines that no reader has cached yet, so its
// stores are cheaper than later ones. The simulator counts such new lines for any queue or
// algorithm, and the warm-up lasts until they no longer matter.
#pragma once

#include <cstdint>
#include <optional>

#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"
#include "shmsim/scenarios/benchmarks/convergence.hpp"

namespace shmsim {

namespace sim {
class Transport;
}  // namespace sim

const sim::Transport& simulated_transport(Comm& comm);

/// All ranks of a simulation share one.
class Warmup {
 public:
  /// Where calls are costly to simulate, a short run gets a short warm-up.
  Warmup(std::optional<int> timed_calls, int most_calls);

  /// Makes untimed calls until no rank touches enough new lines to affect its time.
  void run(Comm& comm, BenchmarkRank& rank);

 private:
  bool go_on(int done);

  int free_calls_;  // This many calls are exempt from the budget of messages.
  std::int64_t messages_to_go_;
  CallLimit limit_;
  int last_affected_call_ = 0;  // The last call, counting from 1, whose time new lines affected.
};

}  // namespace shmsim
