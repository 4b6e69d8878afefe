#include "shmsim/scenarios/benchmarks/payload_rank.hpp"

namespace shmsim {
namespace {

std::size_t pool_bytes(const Payload& payload, std::size_t evicting_bytes) {
  return payload.bytes() + round_up(evicting_bytes, payload.bytes());
}

}  // namespace

PayloadRank::PayloadRank(Comm& comm, const Benchmark& benchmark, Payload payload, Content content,
                         std::size_t cache_bytes)
    : BenchmarkRank(comm, benchmark),
      payload_(std::move(payload)),
      evictor_(endpoint_, evicting_bytes(benchmark, cache_bytes), Content::timing_only),
      pool_(endpoint_, pool_bytes(payload_, evictor_.size()), content) {
  payload_.fill(endpoint_, pool_, /*seed=*/0);
  // Evict the pool. Otherwise, buffers that only other ranks read would stay in this rank's caches.
  rewrite(evictor_);
  use_buffers(0);
}

std::size_t PayloadRank::memory_needed(const Benchmark& benchmark, const Payload& payload,
                                       std::size_t cache_bytes) {
  const std::size_t evicting = evicting_bytes(benchmark, cache_bytes);
  // The check needs two more copies: the actual contents and the expected ones.
  return pool_bytes(payload, evicting) + evicting + 2 * payload.bytes();
}

void PayloadRank::prepare_next_call() {
  previous_ = current_;
  if (benchmark_.buffers == Buffers::cold) {
    use_buffers((current_.data() - pool_.data() + payload_.bytes()) % pool_.size());
  } else if (benchmark_.buffers == Buffers::rewritten) {
    // A broadcast has one buffer, which is both its input and its output.
    if (benchmark_.op->any_collective() != Collective::bcast) rewrite(payload_.in(current_));
    rewrite(call_.out);
  }
}

void PayloadRank::verify() {
  payload_.check(endpoint_, previous_, /*seed=*/0);
  // All calls so far had the same result, so the check above passes even if only the first wrote
  // it.
  payload_.fill(endpoint_, current_, /*seed=*/1);
  call();
  payload_.check(endpoint_, current_, /*seed=*/1);
}

void PayloadRank::use_buffers(std::size_t offset) {
  current_ = pool_.subspan(offset, payload_.bytes());
  call_ = benchmark_.op->any_collective()
              ? payload_.call(current_)
              : Call{.in = payload_.in(current_), .out = payload_.out(current_)};
}

void PayloadRank::rewrite(Bytes buffer) {
  if (!buffer.empty()) shmsim::rewrite(endpoint_, buffer);
}

}  // namespace shmsim
