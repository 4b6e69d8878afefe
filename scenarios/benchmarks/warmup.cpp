#include "shmsim/scenarios/benchmarks/warmup.hpp"

#include <bit>
#include <utility>

#include "shmsim/scenarios/benchmarks/timing.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim {
namespace {

/// A new line saves about 100 ns at most, which is 1% of this.
constexpr Duration time_per_negligible_line = nanoseconds(10'000);

/// It takes about 30 ms to simulate this many messages.
constexpr std::int64_t short_warm_up_messages = 30'000;

}  // namespace

bool ranks_can_run_ahead(const Benchmark& benchmark) {
  if (benchmark.method != Method::back_to_back) return false;
  using enum Collective;
  const std::optional<Collective> collective = benchmark.op->any_collective();
  const bool needs_all =
      collective == allreduce || collective == allgather || collective == alltoall;
  return !needs_all || benchmark.bytes == 0;
}

CallSampler::CallSampler(Comm& comm, const BenchmarkRank& rank)
    : transport_(*comm.transport().target<sim::Transport>()),
      rank_(rank),
      barrier_messages_(std::bit_width(static_cast<unsigned>(std::max(comm.size() - 1, 1)))),
      new_lines_(transport_.new_lines()),
      turn_(transport_.turn()),
      fault_time_(transport_.fault_time()),
      since_(transport_.now()) {}

CallSample CallSampler::sample() {
  const std::int64_t lines =
      transport_.new_lines() - std::exchange(new_lines_, transport_.new_lines());
  const Duration elapsed = transport_.now() - std::exchange(since_, transport_.now());
  const Duration faults =
      transport_.fault_time() - std::exchange(fault_time_, transport_.fault_time());
  return {.in_first_lap = lines * time_per_negligible_line > elapsed,
          .messages = static_cast<std::int64_t>(rank_.traffic().messages) + barrier_messages_,
          .turns = transport_.turn() - std::exchange(turn_, transport_.turn()),
          .had_faults = 1000 * faults > elapsed};
}

Warmup::Warmup(int timed_calls, int most_calls, int lap)
    : free_calls_(std::max(1, timed_calls / 4)),
      messages_to_go_(short_warm_up_messages),
      limit_(std::min(most_calls, std::max(lap, reference_calls))),
      first_lap_calls_(lap) {}

void Warmup::run(Comm& comm, BenchmarkRank& rank) {
  CallSampler sampler(comm, rank);
  for (int done = 0; go_on(done);) {
    time_calls(rank, 1);
    ++done;
    const CallSample call = sampler.sample();
    if (call.in_first_lap) first_lap_calls_ = std::max(first_lap_calls_, done);
    messages_to_go_ -= call.messages;
  }
}

// The first rank to finish a call decides for all ranks, based on the earlier calls.
bool Warmup::go_on(int done) {
  const bool is_over = done > first_lap_calls_ + calls_after_first_lap;
  const bool is_over_budget = done >= free_calls_ && messages_to_go_ <= 0;
  if (limit_.is_first_after(done) && (is_over || is_over_budget)) limit_.close();
  return limit_.admits(done);
}

}  // namespace shmsim
