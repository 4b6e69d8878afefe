// The base of the point-to-point and collective benchmarks, whose buffers a `Payload` describes.
// Between calls, it treats the buffers as `--buffers` says.
#pragma once

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {

/// The bytes to touch in order to evict other data. It is several times the cache size, because
/// caches do not evict in strict LRU order.
inline std::size_t evicting_bytes(const Benchmark& benchmark, std::size_t cache_bytes) {
  return benchmark.buffers == Buffers::cold ? 4 * cache_bytes : 0;
}

class PayloadRank : public BenchmarkRank {
 public:
  PayloadRank(Comm& comm, const Benchmark& benchmark, Payload payload, Content content,
              std::size_t cache_bytes);

  static std::size_t memory_needed(const Benchmark& benchmark, const Payload& payload,
                                   std::size_t cache_bytes);

  /// Checks the result of the last call. Then makes one more call with new values, and checks that.
  void verify() final;

 protected:
  Call call_;  // Refers to the current buffers.

 private:
  void prepare_next_call() final;
  void use_buffers(std::size_t offset);
  void rewrite(Bytes buffer);

  Payload payload_;
  PrivateBlock evictor_;
  PrivateBlock pool_;  // One set of buffers, or many if they are to be cold.
  Bytes current_;
  Bytes previous_;
};

class PayloadOp : public Op {
 public:
  using Op::Op;

  std::size_t buffer_bytes(const Benchmark& benchmark, int rank, int ranks) const final {
    return payload_of(benchmark, rank, ranks).bytes();
  }
  std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks,
                            std::size_t cache_bytes) const final {
    return PayloadRank::memory_needed(benchmark, payload_of(benchmark, rank, ranks), cache_bytes);
  }

 protected:
  virtual Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const = 0;
};

}  // namespace shmsim
