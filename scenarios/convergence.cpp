#include "shmsim/scenarios/convergence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace shmsim {
namespace {

constexpr int longest_lap_in_warm_up = 64;
/// Rings have a power of two of slots, so whole periods tend to fit into a multiple of this.
constexpr int calls_between_judgements = 16;
constexpr double tolerance = 0.015;

/// The least that is simulated: milliseconds' worth, or much more where a late step is likely.
constexpr std::int64_t least_messages = 6'000;
constexpr std::int64_t least_messages_if_unsteady = 200'000;

/// The small messages that take a queue once round.
int lap_of(const Geometry& geometry) {
  const std::size_t places = std::max(geometry.slots, geometry.ring_bytes / line_bytes);
  return static_cast<int>(places > 0 ? places : geometry.cells);
}

/// Without barriers, some ranks get ahead of others until a queue is full.
bool may_step_late(const Library& library, Method method) {
  return method == Method::back_to_back ||
         lap_of(library.messaging().geometry) > longest_lap_in_warm_up;
}

}  // namespace

int warm_up_calls(const Library& library) {
  return library.warm_up_calls() +
         std::min(lap_of(library.messaging().geometry), longest_lap_in_warm_up) + 2;
}

Convergence::Convergence(const Library& library, Method method, int ranks)
    : messages_to_go_(may_step_late(library, method) ? least_messages_if_unsteady : least_messages),
      totals_(ranks),
      times_(reference_calls),
      reports_(reference_calls) {}

bool Convergence::go_on(int rank, int done, Duration total, std::uint64_t messages) {
  if (done > 0) {
    // A barrier, or a collective without messages, costs about as much as log P of them.
    messages_to_go_ -= static_cast<std::int64_t>(messages + std::bit_width(totals_.size() - 1));
    times_[done - 1] += total - std::exchange(totals_[rank], total);
    const bool all_reported = ++reports_[done - 1] == std::ssize(totals_);
    if (all_reported && done % calls_between_judgements == 0 && messages_to_go_ <= 0 &&
        settled(done)) {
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
