#include "shmsim/scenarios/benchmarks/convergence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace shmsim {
namespace {

/// The largest relative difference allowed between the times of the four quarters.
constexpr double max_spread = 0.015;
constexpr double max_spread_if_expensive = 0.04;
/// A case is expensive after this many turns, which take about 0.2 s to simulate.
constexpr std::uint64_t expensive_turns = 1'000'000;

/// An expensive case stops once this many standard errors lie within the promised 2%. The factor is
/// large because the test is repeated until it passes, and because the estimate is itself noisy.
constexpr double standard_errors = 4;
constexpr double promised_error = 0.02;

/// Rings return their slots in batches, which makes one call in this many slower. That matters
/// only for short messages.
constexpr int slot_return_period = 16;

/// The minimum number of messages to simulate, which takes about a millisecond. Back-to-back calls
/// need far more: without barriers, some ranks run ahead until a queue is full, and the time per
/// call then jumps.
constexpr std::int64_t least_messages = 3'000;
constexpr std::int64_t least_messages_back_to_back = 200'000;

/// An estimate of how many cells, slots or chunks a call fills.
std::int64_t fragments(std::size_t bytes) {
  return static_cast<std::int64_t>(bytes / (8 * kib));
}

/// Splits the calls into `count` equal batches, and returns the total time of each.
std::vector<double> batches_of(std::span<const Duration> times, std::size_t count) {
  std::vector<double> batches(count);
  for (std::size_t call = 0; call < times.size(); ++call) {
    batches[count * call / times.size()] += in_nanoseconds(times[call]);
  }
  return batches;
}

/// The relative standard error of the mean, as an estimate of the mean of `reference_calls` calls
/// that begin with these. It uses batch means, since neighbouring calls are correlated.
double standard_error(std::span<const Duration> times) {
  const std::vector<double> batches =
      batches_of(times, std::min<std::size_t>(times.size(), slot_return_period));
  const auto count = static_cast<double>(batches.size());
  const double mean = std::reduce(batches.begin(), batches.end()) / count;
  double squares = 0;
  for (const double batch : batches) squares += std::pow(batch / mean - 1, 2);
  const double unseen = 1 - static_cast<double>(times.size()) / reference_calls;
  return std::sqrt(squares / (count - 1) / count * unseen);
}

}  // namespace

std::int64_t simulated_messages(std::uint64_t in_call, int ranks) {
  const auto in_barrier = std::bit_width(static_cast<unsigned>(std::max(ranks - 1, 1)));
  return static_cast<std::int64_t>(in_call + in_barrier);
}

Convergence::Convergence(const Benchmark& benchmark, int ranks)
    : messages_to_go_(benchmark.method == Method::back_to_back ? least_messages_back_to_back
                                                               : least_messages),
      fragments_(fragments(benchmark.bytes)),
      totals_(ranks),
      times_(reference_calls),
      reports_(reference_calls) {}

bool Convergence::go_on(int rank, int done, Duration total, std::uint64_t messages,
                        std::uint64_t turns) {
  if (done > 0) {
    turns_ += turns;
    messages_to_go_ -= simulated_messages(messages, static_cast<int>(totals_.size())) + fragments_;
    times_[done - 1] += total - std::exchange(totals_[rank], total);
    const bool all_reported = ++reports_[done - 1] == std::ssize(totals_);
    if (all_reported && is_time_to_test(done) && messages_to_go_ <= 0 && has_converged(done)) {
      limit_.close();
    }
  }
  return limit_.admits(done);
}

bool Convergence::is_expensive() const {
  return turns_ >= expensive_turns;
}

bool Convergence::is_time_to_test(int calls) const {
  const bool may_stop_within_period = fragments_ > 0 || is_expensive();
  return calls % slot_return_period == 0 || (may_stop_within_period && (calls == 4 || calls == 8));
}

bool Convergence::has_converged(int calls) const {
  const auto times = std::span(times_).first(calls);
  const auto [least, most] = std::ranges::minmax(batches_of(times, 4));
  if (most - least <= max_spread * least) return true;
  return is_expensive() && most - least <= max_spread_if_expensive * least &&
         standard_errors * standard_error(times) <= promised_error;
}

}  // namespace shmsim
