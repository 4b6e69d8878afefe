// One rank's part in a benchmark, on either back end.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/rma/routing.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"

namespace shmsim {

/// What a rank knows about its calls besides their time. It is copied as raw bytes.
struct CallDetails {
  Shape shape;  ///< Only for a collective.
  rma::LastOperations operations;
  std::optional<rma::IovMethod> method;
  bool found_overlap = false;
  // Only for `gups`, whose updates may race.
  std::size_t checked_updates = 0;
  std::size_t lost_updates = 0;
  double compute_us = 0;  ///< The mean time of the computation in a non-blocking call.
};

/// Whether an untimed barrier separates the calls.
inline bool needs_barrier(const Benchmark& benchmark) {
  return benchmark.method == Method::osu && !benchmark.op->synchronises_ranks(benchmark);
}

/// Satisfies `Timeable`. All its functions that communicate are collective.
class BenchmarkRank {
 public:
  virtual ~BenchmarkRank() = default;

  Instant now() const { return endpoint_.transport().now(); }
  virtual void call() = 0;
  /// The untimed work after a call. It prepares the next call, synchronises the ranks, and
  /// then delays each by its skew.
  void between_calls();
  /// Ends the warm-up. The next calls meet the same skews as the first ones did. Short runs of two
  /// algorithms can then be compared, however long each has warmed up.
  virtual void start_timing();
  /// Throws RunError unless calls give the right result.
  virtual void verify() = 0;

  /// The traffic of one call, as of the last `between_calls`.
  const Traffic& traffic() const { return traffic_; }
  virtual CallDetails details() const { return {}; }

 protected:
  BenchmarkRank(Comm& comm, const Benchmark& benchmark);

  Comm& comm_;
  Endpoint& endpoint_;
  const Benchmark& benchmark_;

 private:
  virtual void prepare_next_call() = 0;
  void arrive();

  bool needs_barrier_;
  ArrivalDelays delays_;
  Traffic traffic_;
};

/// Sets up this rank's part, and synchronises the ranks. `comm` holds the active ranks. It and the
/// benchmark must outlive the result. `cache_bytes` is this rank's share of the caches.
std::unique_ptr<BenchmarkRank> start_benchmark(Comm& comm, const Benchmark& benchmark,
                                               Content content, std::size_t cache_bytes);

// The table of each source file that defines operations.

std::vector<const Op*> point_to_point_ops();
std::vector<const Op*> collective_ops();
std::vector<const Op*> halo_ops();
std::vector<const Op*> communicator_ops();
std::vector<const Op*> contiguous_ops();
std::vector<const Op*> gups_ops();
std::vector<const Op*> strided_ops();

template <class Table>
std::vector<const Op*> ops_in(const Table& table) {
  std::vector<const Op*> ops(table.size());
  std::ranges::transform(table, ops.begin(), [](const Op& op) { return &op; });
  return ops;
}

}  // namespace shmsim
