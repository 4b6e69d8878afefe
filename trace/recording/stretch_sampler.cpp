#include "shmsim/trace/recording/stretch_sampler.hpp"

#include <algorithm>

#include "shmsim/base/units.hpp"

namespace shmsim::recording {
namespace {

using namespace std::chrono_literals;

/// A run of short stretches is sampled until it is this long.
constexpr Nanoseconds window_of_short_stretches = 500us;
/// After a window, a sample waits three times as long for the working set, within these bounds.
constexpr Nanoseconds shortest_wait = 2ms;
constexpr Nanoseconds longest_wait = 16ms;

// A kind is sampled once the round has lasted for a while, if it has one part in eight of it.
constexpr Nanoseconds shortest_round = 4ms;
constexpr int parts_of_round = 8;
/// A round lasts this many times as long as its samples cost. A pause of one rank holds up others
/// too, and a kind that has a sample gains little from the next.
constexpr int round_per_cost = 800;
/// After the first few, samples wait until the job has run this many times as long as they cost.
constexpr int job_per_cost = 100;
constexpr std::uint64_t first_samples = 3;

}  // namespace

bool StretchSampler::is_wanted(const History& kind) const {
  return !kind.sampled_in_round && time_in_round_ >= shortest_round &&
         kind.time_in_round * parts_of_round >= time_in_round_;
}

void StretchSampler::begin_round() {
  const auto forget = [](History& kind) {
    kind.time_in_round = {};
    kind.sampled_in_round = false;
  };
  forget(short_kind_);
  for (auto& [kind, history] : long_kinds_) forget(history);
  time_in_round_ = {};
  cost_before_round_ = pages_.cost();
  next_round_ = Nanoseconds::max();
}

bool StretchSampler::begin_stretch(Nanoseconds now, bool may_clear) {
  if (phase_ != Phase::idle || !may_clear) return false;
  if (now >= next_round_) begin_round();
  awaits_long_ = expected_time() > Nanoseconds{} && is_wanted(*expected_);
  if (!awaits_long_ && !is_wanted(short_kind_)) return false;
  if (taken_ >= first_samples && pages_.cost() * job_per_cost > now - started_) return false;
  ++taken_;
  // Between long stretches, a window of short ones may never come about. One try must do.
  if (!awaits_long_) short_kind_.sampled_in_round = true;
  phase_ = Phase::window;
  since_clearing_ = {};
  stretches_in_window_ = 0;
  epoch_ = pages_.clear();
  return true;
}

bool StretchSampler::end_stretch(Event& event, Nanoseconds now, std::vector<Sample>& samples) {
  since_clearing_ += event.compute;
  const bool disturbed = phase_ != Phase::idle || settled_epoch_ != pages_.epoch();
  bool took_time = false;
  if (phase_ == Phase::window) {
    took_time = extend_window(event);
  } else if (const History* kind = disturbed ? recognise(event) : nullptr) {
    event.compute = undisturbed(event.compute, kind->usual);
  }
  if (phase_ == Phase::working_set &&
      since_clearing_ >= window_ + std::clamp(3 * window_, shortest_wait, longest_wait)) {
    finish(samples);
    took_time = true;
  }
  if (took_time) {
    // Rounds begin at multiples of a power of two. The ranks of a node then pause together, instead
    // of each holding up all others in turn.
    const auto period = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(
        ((pages_.cost() - cost_before_round_) * round_per_cost).count())));
    next_round_ = Nanoseconds((now.count() / period + 2) * period);
  }
  learn(event, disturbed);
  return took_time;
}

void StretchSampler::finish(std::vector<Sample>& samples) {
  if (std::exchange(phase_, Phase::idle) != Phase::working_set) return;
  const double windows = in_nanoseconds(since_clearing_) / in_nanoseconds(window_);
  // If the pages were cleared meanwhile, only the window tells anything of the working set.
  sample_.working_set_bytes =
      pages_.working_set(epoch_, sample_.touched_bytes, windows).value_or(sample_.touched_bytes);
  samples.push_back(sample_);
  settled_epoch_ = epoch_;
}

bool StretchSampler::could_be(const Event& event, const History& kind) const {
  return kind.usual > Nanoseconds{} && event.function == kind.function &&
         2 * event.compute >= kind.usual &&
         event.compute <= 2 * kind.usual + pages_.longest_delay();
}

StretchSampler::History* StretchSampler::recognise(const Event& event) {
  if (event.compute < StretchKind::shortest) return nullptr;
  if (is_expected() && could_be(event, *expected_)) return expected_;
  History* longest = nullptr;
  for (auto& [kind, history] : long_kinds_) {
    if (could_be(event, history)) longest = &history;
  }
  return longest;
}

Nanoseconds StretchSampler::undisturbed(Nanoseconds time, Nanoseconds usual) const {
  constexpr int most_slowdown = 8;
  const Nanoseconds least = time - pages_.longest_delay();
  return std::clamp(usual, std::max(least, time / most_slowdown), time);
}

bool StretchSampler::extend_window(Event& event) {
  ++stretches_in_window_;
  const bool has_come = awaits_long_ && event.compute >= StretchKind::shortest;
  if (!has_come && since_clearing_ < window_of_short_stretches) return false;
  const std::optional<ReferencedPages::Reading> reading = pages_.read(epoch_);
  phase_ = reading ? Phase::working_set : Phase::idle;
  if (!reading) return true;
  window_ = since_clearing_;
  sample_ = {.function = event.function, .touched_bytes = reading->referenced_bytes};
  end_window(event);
  return true;
}

void StretchSampler::end_window(Event& event) {
  const Nanoseconds most_delay = ReferencedPages::longest_delay(sample_.touched_bytes);
  const auto delay_of = [&](Nanoseconds time, Nanoseconds usual) {
    return std::min(time - undisturbed(time, usual), most_delay);
  };
  Nanoseconds delay{};
  if (History* kind = recognise(event)) {
    kind->sampled_in_round = true;
    delay = delay_of(event.compute, kind->usual);
    event.compute -= delay;
    sample_.stretch_ns = event.compute.count();
  } else if (event.compute >= window_of_short_stretches) {
    sample_.stretch_ns = event.compute.count();
  } else if (short_kind_.usual > Nanoseconds{}) {
    delay = delay_of(window_, short_kind_.usual * stretches_in_window_);
  }
  sample_.window_ns = (window_ - delay).count();
  sample_.delay_ns = delay.count();
}

void StretchSampler::learn(const Event& event, bool disturbed) {
  time_in_round_ += event.compute;
  const StretchKind kind = StretchKind::of(event.function, event.compute);
  if (kind.is_short()) {
    ++gap_;
    short_kind_.time_in_round += event.compute;
    short_time_ += event.compute;
    ++short_stretches_;
    if (short_time_ < shortest_wait) return;
    short_kind_.usual = std::exchange(short_time_, {}) / std::exchange(short_stretches_, 0);
    return;
  }
  History& history = long_kinds_[kind];
  history.function = event.function;
  history.time_in_round += event.compute;
  history.gap = std::min(history.gap, std::exchange(gap_, 0));
  if (!disturbed) {
    const bool is_first = history.usual == Nanoseconds{};
    history.usual = is_first ? event.compute : (history.usual + event.compute) / 2;
  }
  if (last_ != nullptr) last_->next = &history;
  last_ = &history;
  expected_ = history.next;
  // A clearing by another thread delays the rest of its stretch, and the start of the next.
  if (phase_ == Phase::idle) settled_epoch_ = std::exchange(epoch_, pages_.epoch());
}

}  // namespace shmsim::recording
