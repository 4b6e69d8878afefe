// One rank's part in a benchmark, on either back end. docs/usage.md describes the method.
#pragma once

#include "shmsim/scenarios/benchmarks/family.hpp"

namespace shmsim {

// These forward to the benchmark's family.

inline int active_ranks(const Benchmark& benchmark, int ranks) {
  return family_of(benchmark.op).active_ranks(benchmark, ranks);
}
inline bool keeps_time(const Benchmark& benchmark, int rank) {
  return family_of(benchmark.op).keeps_time(benchmark, rank);
}
inline int operations_per_call(const Benchmark& benchmark, int ranks) {
  return family_of(benchmark.op).operations_per_call(benchmark, ranks);
}
inline std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks,
                                 std::size_t cache_bytes) {
  return family_of(benchmark.op).memory_needed(benchmark, rank, ranks, cache_bytes);
}

/// Satisfies `Timeable`. All its functions that communicate are collective.
class Workload {
 public:
  /// `comm` holds the active ranks. It and the benchmark outlive the workload.
  Workload(Comm& comm, const Benchmark& benchmark, Content content, std::size_t cache_bytes);

  Instant now() const { return endpoint_.now(); }
  void call() { exercise_->call(); }
  void between_calls();
  void verify() { exercise_->verify(); }

  /// The traffic of one call, as of the last `between_calls`.
  const Traffic& traffic() const { return traffic_; }
  Findings findings() const { return exercise_->findings(); }

 private:
  Comm& comm_;
  Endpoint& endpoint_;
  std::unique_ptr<Exercise> exercise_;
  bool needs_barrier_;
  Traffic traffic_;
};

}  // namespace shmsim
