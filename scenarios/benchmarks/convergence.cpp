#include "shmsim/scenarios/benchmarks/convergence.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "shmsim/algorithms/queues/queue_design.hpp"

namespace shmsim {
namespace {

constexpr double promised_error = 0.02;
/// The largest relative difference allowed between the times of the four quarters.
constexpr double max_spread = 0.015;
/// A case is expensive after this many turns, which take about 0.2 s to simulate.
constexpr std::uint64_t expensive_turns = 1'000'000;
constexpr std::uint64_t turns_worth_keeping = expensive_turns / 5;

/// The fewest messages to time, which take about a millisecond to simulate. Back-to-back calls
/// need far more: without barriers, some ranks run ahead until a queue is full, and the time per
/// call then jumps.
constexpr std::int64_t least_messages = 3'000;
constexpr std::int64_t least_messages_back_to_back = 200'000;

/// The longest first lap of a built-in queue, which is that of Open MPI's box. If so many calls
/// would send more than `most_warm_up_messages`, the warm-up covers only a short ring.
constexpr int longest_lap_calls = 128;
constexpr std::int64_t most_warm_up_messages = 1'000'000;

/// Student's t for a two-sided 99.5% interval, by the number of batches. The confidence is high
/// because the test is repeated until it passes. Other numbers of batches are not tested.
struct Quantile {
  std::size_t batches;
  double t;
};
constexpr std::array<Quantile, 7> student_t{
    {{2, 127}, {3, 14.1}, {4, 7.45}, {6, 4.77}, {8, 4.03}, {12, 3.5}, {16, 3.29}}};

/// Splits the calls into `count` equal batches, and returns the total time of each.
std::vector<double> batches_of(std::span<const Duration> times, std::size_t count) {
  std::vector<double> batches(count);
  for (std::size_t call = 0; call < times.size(); ++call) {
    batches[count * call / times.size()] += in_nanoseconds(times[call]);
  }
  return batches;
}

bool quarters_agree(std::span<const Duration> times) {
  const auto [least, most] = std::ranges::minmax(batches_of(times, 4));
  return most - least <= max_spread * least;
}

/// Whether the confidence interval for the mean of `reference_calls` calls that begin with these
/// is within the promised error. It uses batch means, since neighbouring calls are correlated.
bool is_mean_known(std::span<const Duration> times) {
  const std::size_t count = std::min(times.size(), student_t.back().batches);
  const auto* quantile = std::ranges::find(student_t, count, &Quantile::batches);
  if (quantile == student_t.end() || times.size() % count != 0) return false;

  const std::vector<double> batches = batches_of(times, count);
  const auto n = static_cast<double>(count);
  const double mean = std::reduce(batches.begin(), batches.end()) / n;
  double squares = 0;
  for (const double batch : batches) squares += std::pow(batch - mean, 2);
  const double unseen = std::max(0.0, 1 - static_cast<double>(times.size()) / reference_calls);
  const double standard_error = std::sqrt(squares / (n - 1) / n * unseen);
  return quantile->t * standard_error <= promised_error * mean;
}

}  // namespace

int lap_of(const Benchmark& benchmark, const Messaging& messaging) {
  return benchmark.bytes < short_message_bytes ? declared_lap(messaging) : 0;
}

Convergence::Convergence(const Benchmark& benchmark, int ranks, int most_calls, int lap)
    : ranks_(ranks),
      lap_(lap),
      most_warm_up_calls_(
          finds_warm_up(benchmark) ? std::min(most_calls, std::max(lap, reference_calls)) : 0),
      most_calls_(most_calls),
      least_messages_(ranks_can_run_ahead(benchmark) ? least_messages_back_to_back
                                                     : least_messages),
      fragments_(static_cast<std::int64_t>(benchmark.bytes / short_message_bytes)),
      is_warm_(most_warm_up_calls_ == 0),
      limit_(most_warm_up_calls_ + most_timed_calls()) {}

int Convergence::most_timed_calls() const {
  const auto whole_laps = static_cast<int>(round_up(reference_calls, std::max(lap_, 1)));
  return std::clamp(most_calls_, 1, whole_laps);
}

bool Convergence::admits(int done) {
  if (done >= warm_up_calls_ + most_timed_calls()) limit_.close();
  if (limit_.admits(done)) return true;
  is_warm_ = true;
  return false;
}

void Convergence::report(int call, Duration time, const CallSample& sample) {
  if (call == std::ssize(sums_)) {
    sums_.emplace_back();
    times_.emplace_back();
  }
  times_[call] += time;
  Sums& sums = sums_[call];
  sums.in_first_lap |= sample.in_first_lap;
  sums.messages += sample.messages;
  sums.turns += sample.turns;
  if (++sums.ranks < ranks_) return;

  const int done = call + 1;
  turns_ += sums.turns;
  timed_messages_ += sums.messages + ranks_ * fragments_;
  if (!is_warm_) extend_warm_up(done, sums);
  if (done <= warm_up_calls_) {
    turns_ = 0;
    timed_messages_ = 0;
  } else if (is_warm_ && has_converged(std::span(times_).first(done).subspan(warm_up_calls_))) {
    limit_.close();
  }
}

void Convergence::extend_warm_up(int done, const Sums& call) {
  if (lap_ * call.messages >= most_warm_up_messages) lap_ = 0;
  if (call.in_first_lap || done <= lap_) warm_up_calls_ = done;
  const bool is_over_budget =
      done >= slot_return_period &&
      std::max(done, longest_lap_calls) * call.messages >= most_warm_up_messages;
  const bool is_over = done >= warm_up_calls_ + calls_after_first_lap;
  is_warm_ = is_over || is_over_budget || done >= most_warm_up_calls_;
  // The calls just after the first lap can still meet one-off costs, such as a page fault for the
  // first unexpected message. So they count only if others would be costly.
  if (is_over && turns_ < turns_worth_keeping) {
    warm_up_calls_ = std::min(done + 1, most_warm_up_calls_);
  }
}

bool Convergence::has_converged(std::span<const Duration> times) const {
  if (timed_messages_ < least_messages_) return false;
  const std::size_t calls = times.size();
  if (lap_ > 0 && calls % lap_ != 0) return false;
  if (calls % slot_return_period == 0 && quarters_agree(times)) return true;
  if (turns_ >= expensive_turns) return is_mean_known(times);
  return fragments_ > 0 && (calls == 4 || calls == 8) && quarters_agree(times);
}

}  // namespace shmsim
