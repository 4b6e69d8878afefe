// How long a simulated benchmark warms up.
//
// On its first lap a queue hands out memory that nobody has used yet, so no line has to be taken
// back from a reader. The simulator counts such lines, whatever the queue or the algorithm.
#pragma once

#include <cstdint>
#include <optional>

#include "shmsim/scenarios/benchmarks/call_limit.hpp"
#include "shmsim/scenarios/benchmarks/workload.hpp"

namespace shmsim {

namespace sim {
class Transport;
}  // namespace sim

const sim::Transport& simulated_transport(Comm& comm);

/// One for all ranks of a simulation.
class FirstLap {
 public:
  /// Where calls are costly to simulate, a short run gets a short warm-up.
  FirstLap(std::optional<int> timed_calls, int most_calls);

  /// Makes untimed calls until no rank meets enough new lines to change its time.
  void run(Comm& comm, Workload& work);

 private:
  bool go_on(int done);

  int free_calls_;  // Those that are made whatever they cost.
  std::int64_t messages_to_go_;
  CallLimit limit_;
  int last_novel_ = 0;  // The last call, counting from 1, that new lines made a difference to.
};

}  // namespace shmsim
