#include "shmsim/scenarios/convergence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace shmsim {
namespace {

constexpr double usual_tolerance = 0.015;
/// After about a fifth of a second's work. Quarters that are so far apart still leave their mean
/// within 2%.
constexpr std::uint64_t many_turns = 1'000'000;
constexpr double tolerance_after_many_turns = 0.04;

/// The least that is simulated: a millisecond's worth, or much more where a late step is likely.
/// Without barriers, some ranks get ahead of others until a queue is full.
constexpr std::int64_t least_messages = 3'000;
constexpr std::int64_t least_messages_back_to_back = 200'000;

/// The cells, slots or chunks that a call fills, at a guess.
std::int64_t fragments(std::size_t bytes) {
  return static_cast<std::int64_t>(bytes / (8 * kib));
}

/// Rings have a power of two of slots, so whole periods tend to fit into these counts.
bool is_time_to_judge(int calls) {
  return calls == 4 || calls == 8 || calls % 16 == 0;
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
    if (all_reported && is_time_to_judge(done) && messages_to_go_ <= 0 && settled(done)) {
      limit_.close();
    }
  }
  return limit_.admits(done);
}

bool Convergence::settled(int calls) const {
  std::array<Duration, 4> quarters{};
  for (int call = 0; call < calls; ++call) quarters[4 * call / calls] += times_[call];
  const auto [least, most] = std::ranges::minmax(quarters);
  return most - least <=
         (turns_ < many_turns ? usual_tolerance : tolerance_after_many_turns) * least;
}

}  // namespace shmsim
