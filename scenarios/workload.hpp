// One rank's part in a benchmark, on either back end. docs/native.md describes the method.
#pragma once

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/scenarios/benchmark.hpp"
#include "shmsim/scenarios/payload.hpp"

namespace shmsim {

/// The ranks from 0 on that take part. The others of a job stay idle.
int active_ranks(const Benchmark& benchmark, int ranks);

/// Whether a rank's times count. In a point-to-point benchmark, only one rank sees a whole call.
bool keeps_time(const Benchmark& benchmark, int rank);

/// What the time of a call is divided by: its messages, or 1 for a collective.
int operations_per_call(const Benchmark& benchmark, int ranks);

/// The private memory of a rank whose share of the caches is `cache_bytes`.
std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks, std::size_t cache_bytes);

/// Satisfies `Timeable`. All its functions that communicate are collective.
class Workload {
 public:
  /// `comm` holds the active ranks. It and the benchmark outlive the workload.
  Workload(Comm& comm, const Benchmark& benchmark, Content content, std::size_t cache_bytes);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload();

  Instant now() const { return endpoint_.now(); }
  void call();
  void between_calls();

  /// Checks the result of the last call, then that of one more with other values.
  void verify();

  /// Of the last call that `between_calls` followed.
  const Traffic& traffic() const { return traffic_; }
  Shape shape() const { return comm_.shape_of(call_); }

 private:
  void use_buffers(std::size_t offset);
  void rewrite(Bytes buffer);
  void pingpong();
  void send_window(int to);
  void receive_windows(int from);

  Comm& comm_;
  Endpoint& endpoint_;
  const Benchmark& benchmark_;
  Payload payload_;
  Bytes evictor_;
  Bytes pool_;  // One set of buffers, or many if they are to be cold.
  Bytes current_;
  Bytes previous_;
  Call call_;
  Requests requests_;
  Traffic traffic_;
};

}  // namespace shmsim
