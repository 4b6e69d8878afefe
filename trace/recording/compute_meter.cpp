#include "shmsim/trace/recording/compute_meter.hpp"

#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/cpu_timer.hpp"

namespace shmsim::recording {
namespace {

using namespace std::chrono_literals;

/// A stretch of this usual time may sweep its data more than once, and has room for a spot.
constexpr Nanoseconds shortest_with_spots = 6ms;
/// Any other stretch gets spots once it has computed this long.
constexpr Nanoseconds unexpectedly_long = 32ms;

}  // namespace

ComputeMeter::ComputeMeter(ReadThreads read_threads, std::optional<MissCounter> counter,
                           bool samples_pages)
    : other_threads_(read_threads), counter_(std::move(counter)) {
  if (!samples_pages) return;
  try {
    stretches_.emplace(pages_.emplace(), read_clock(CLOCK_MONOTONIC));
    spots_.emplace(*pages_, read_threads);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `record` notes what is missing
  }
}

// Reading the counter, or a thread's clock, is a system call. This keeps those below 1% of the
// time.
Nanoseconds ComputeMeter::shortest_lap() const {
  return 200us + 50us * other_threads_.threads();
}

bool ComputeMeter::begin_stretch(Nanoseconds now) {
  bool took_time = stretches_ && stretches_->begin_stretch(now, !spots_ || !spots_->is_sampling());
  if (took_time) now = read_clock(CLOCK_MONOTONIC);
  if (now - lap_began_ >= shortest_lap()) {
    lap_began_ = now;
    other_threads_.lap();
    if (counter_) counter_->lap();
    took_time = true;
  }
  began_ = now;
  if (spots_) {
    const Nanoseconds expected = stretches_->expected_time();
    const bool at_once = expected >= shortest_with_spots && stretches_->has_sampled_expected() &&
                         !stretches_->is_sampling();
    spots_->begin_stretch(now, at_once ? Nanoseconds{} : 4 * expected + unexpectedly_long);
  }
  return took_time;
}

bool ComputeMeter::end_stretch(Event& event, Nanoseconds now) {
  if (spots_) spots_->close();
  bool took_time = now - began_ >= shortest_lap();
  if (took_time) read_lap(event, now);
  if (!stretches_) return took_time;

  const Nanoseconds measured = event.compute;
  took_time |= stretches_->end_stretch(event, now, samples_);
  if (event.compute < measured) {
    const double kept = in_nanoseconds(event.compute) / in_nanoseconds(measured);
    event.thread_time = duration_cast<Nanoseconds>(event.thread_time * kept);
  }
  if (spots_) spots_->end_stretch(event, samples_);
  return took_time;
}

// The lap may have begun a few short calls before the stretch.
void ComputeMeter::read_lap(Event& event, Nanoseconds now) {
  const Nanoseconds wall = now - began_;
  const double share = in_nanoseconds(wall) / in_nanoseconds(now - std::exchange(lap_began_, now));
  const ThreadTimes::Lap others = other_threads_.lap();
  if (other_threads_.threads() > 0) {
    const auto total = duration_cast<Nanoseconds>(others.total * share);
    event.thread_time = event.compute + std::min(total, wall * other_threads_.threads());
    const auto longest = duration_cast<Nanoseconds>(others.longest * share);
    event.compute = std::max(event.compute, std::min(longest, wall));
  }
  if (const std::optional<std::uint64_t> bytes = counter_ ? counter_->lap() : std::nullopt) {
    event.missed_bytes =
        std::max<std::uint64_t>(1, static_cast<std::uint64_t>(static_cast<double>(*bytes) * share));
  }
}

void ComputeMeter::finish(const Event& event) {
  if (stretches_) stretches_->finish(samples_);
  if (!spots_) return;
  spots_->stop();
  spots_->end_stretch(event, samples_);
}

}  // namespace shmsim::recording
