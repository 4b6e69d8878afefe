#include "shmsim/scenarios/convergence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "shmsim/algorithms/queues/catalogue.hpp"

namespace shmsim {
namespace {

constexpr double tolerance = 0.015;

/// The least that is simulated: a millisecond's worth, or much more where a late step is likely.
/// Without barriers, some ranks get ahead of others until a queue is full.
constexpr std::int64_t least_messages = 3'000;
constexpr std::int64_t least_messages_back_to_back = 200'000;

/// The cells, slots or chunks that a call fills, at a guess, and the messages of a barrier.
std::size_t fragments(std::size_t bytes) {
  return bytes / (8 * kib);
}
std::size_t barrier_messages(int ranks) {
  return std::bit_width(static_cast<unsigned>(std::max(ranks - 1, 1)));
}

/// The calls that take a queue once round.
std::size_t lap_of(const Messaging& messaging, std::size_t bytes, int ranks) {
  const Geometry& geometry = messaging.geometry;
  const QueueKind kind = queue_design(messaging.queue).kind;
  const std::size_t places =
      std::max({geometry.slots, std::min<std::size_t>(geometry.ring_bytes / line_bytes, 128),
                kind == QueueKind::fastbox ? 0 : geometry.cells});
  // Where all peers share a rank's places, the barrier's messages use them too.
  const bool shared = kind == QueueKind::slot_ring || kind == QueueKind::nemesis;
  return places / (fragments(bytes) + (shared ? barrier_messages(ranks) : 1));
}

/// Rings have a power of two of slots, so whole periods tend to fit into these counts.
bool is_time_to_judge(int calls) {
  return calls == 4 || calls == 8 || calls % 16 == 0;
}

}  // namespace

int warm_up_calls(const Library& library, std::size_t bytes, int ranks) {
  const auto lap = static_cast<int>(lap_of(library.messaging(), bytes, ranks));
  return library.warm_up_calls() + std::clamp(lap, 3, reference_calls);
}

Convergence::Convergence(const Benchmark& benchmark, int ranks)
    : messages_to_go_(benchmark.method == Method::back_to_back ? least_messages_back_to_back
                                                               : least_messages),
      least_messages_in_call_(fragments(benchmark.bytes) + barrier_messages(ranks)),
      totals_(ranks),
      times_(reference_calls),
      reports_(reference_calls) {}

bool Convergence::go_on(int rank, int done, Duration total, std::uint64_t messages) {
  if (done > 0) {
    messages_to_go_ -= static_cast<std::int64_t>(messages + least_messages_in_call_);
    times_[done - 1] += total - std::exchange(totals_[rank], total);
    const bool all_reported = ++reports_[done - 1] == std::ssize(totals_);
    if (all_reported && is_time_to_judge(done) && messages_to_go_ <= 0 && settled(done)) {
      limit_ = started_;
    }
  }
  if (done >= limit_) return false;
  started_ = std::max(started_, done + 1);
  return true;
}

bool Convergence::settled(int calls) const {
  std::array<Duration, 4> quarters{};
  for (int call = 0; call < calls; ++call) quarters[4 * call / calls] += times_[call];
  const auto [least, most] = std::ranges::minmax(quarters);
  return most - least <= tolerance * least;
}

}  // namespace shmsim
