#include "shmsim/scenarios/benchmarks/warmup.hpp"

#include <algorithm>
#include <utility>

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/scenarios/benchmarks/timing.hpp"
#include "shmsim/sim/transport.hpp"

namespace shmsim {
namespace {

/// A new line saves about 100 ns at most, which is 1% of this.
constexpr Duration time_per_negligible_line = nanoseconds(10'000);
/// Two short records share a line, so one call without a new line does not end the warm-up.
constexpr int quiet_calls = 2;

/// The warm-up's budget of messages. It takes about 30 ms to simulate if the user gave
/// `--iterations`, and about a second otherwise.
constexpr std::int64_t message_budget_with_iterations = 30'000;
constexpr std::int64_t message_budget = 1'000'000;

}  // namespace

const sim::Transport& simulated_transport(Comm& comm) {
  return *comm.transport().target<sim::Transport>();
}

Warmup::Warmup(std::optional<int> timed_calls, int most_calls)
    : free_calls_(std::max(1, timed_calls.value_or(0) / 4)),
      messages_to_go_(timed_calls ? message_budget_with_iterations : message_budget),
      limit_(std::min(most_calls, reference_calls)) {}

void Warmup::run(Comm& comm, BenchmarkRank& rank) {
  const sim::Transport& transport = simulated_transport(comm);
  std::int64_t lines = transport.new_lines();
  Instant since = transport.now();
  time_calls_while(rank, [&](int done, Duration /*total*/) {
    const std::int64_t new_lines =
        transport.new_lines() - std::exchange(lines, transport.new_lines());
    const Duration elapsed = transport.now() - std::exchange(since, transport.now());
    if (new_lines * time_per_negligible_line > elapsed)
      last_affected_call_ = std::max(last_affected_call_, done);
    if (done > 0) messages_to_go_ -= simulated_messages(rank.traffic().messages, comm.size());
    return go_on(done);
  });
}

// The first rank to finish a call decides for all ranks, based on the earlier calls.
bool Warmup::go_on(int done) {
  const bool is_over = done > last_affected_call_ + quiet_calls;
  const bool is_over_budget = done >= free_calls_ && messages_to_go_ <= 0;
  if (limit_.is_first_after(done) && (is_over || is_over_budget)) limit_.close();
  return limit_.admits(done);
}

}  // namespace shmsim
