// The base of benchmarks with checked buffers, which it treats between calls as `--buffers` says.
#pragma once

#include <concepts>

#include "shmsim/algorithms/private_block.hpp"
#include "shmsim/scenarios/benchmarks/family.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {

class BufferedExercise : public Exercise {
 public:
  BufferedExercise(Comm& comm, const Benchmark& benchmark, Payload payload, Content content,
                   std::size_t cache_bytes);

  static std::size_t memory_needed(const Benchmark& benchmark, const Payload& payload,
                                   std::size_t cache_bytes);

  void tidy() final;
  /// Checks the result of the last call. Then makes one more call with new values, and checks that.
  void verify() final;

 protected:
  Comm& comm_;
  const Benchmark& benchmark_;
  Call call_;  // Refers to the current buffers.

 private:
  void use_buffers(std::size_t offset);
  void rewrite(Bytes buffer);

  Endpoint& endpoint_;
  Payload payload_;
  PrivateBlock evictor_;
  PrivateBlock pool_;  // One set of buffers, or many if they are to be cold.
  Bytes current_;
  Bytes previous_;
};

/// A family whose per-rank benchmark class is `Buffered`.
template <std::derived_from<BufferedExercise> Buffered>
class BufferedFamily : public Family {
 public:
  std::unique_ptr<Exercise> prepare(Comm& comm, const Benchmark& benchmark, Content content,
                                    std::size_t cache_bytes) const final {
    return std::make_unique<Buffered>(
        comm, benchmark, payload_of(benchmark, comm.rank(), comm.size()), content, cache_bytes);
  }

  std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks,
                            std::size_t cache_bytes) const final {
    return Buffered::memory_needed(benchmark, payload_of(benchmark, rank, ranks), cache_bytes);
  }

 private:
  virtual Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const = 0;
};

}  // namespace shmsim
