#include "shmsim/trace/recording/spot_sampler.hpp"

#include <pthread.h>

#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/cpu_timer.hpp"

namespace shmsim::recording {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds wait_for_working_set = 14ms;
// Each look at the rank takes its core for a moment. So the thread looks less and less often at a
// rank that has only short stretches. The times are out of step with the kernel's timers.
constexpr Nanoseconds shortest_tick = 13ms;
constexpr Nanoseconds longest_tick = 8 * shortest_tick;
/// How often the thread looks again at a rank that gets no core.
constexpr int most_naps = 32;

/// After a spot, the thread pauses for this many times as long as the spot cost.
constexpr int pause_per_cost = 400;
// It does not pause after the first few spots if they find much traffic, since one might be chance.
constexpr int first_spots = 3;
constexpr std::uint64_t much_traffic_bytes = 6 * mib;

std::vector<int> all_signals() {
  std::vector<int> signals;
  for (int signal = 1; signal <= SIGRTMAX; ++signal) signals.push_back(signal);
  return signals;
}

}  // namespace

SpotSampler::SpotSampler(ReferencedPages& pages, ReadThreads read_threads)
    : pages_(pages), other_threads_(read_threads) {
  pthread_getcpuclockid(pthread_self(), &rank_clock_);
  const BlockedSignals inherited(all_signals());
  thread_ = std::thread([this] { run(); });
}

void SpotSampler::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void SpotSampler::collect(const Event& event, std::vector<Sample>& samples) {
  const std::scoped_lock lock(mutex_);
  has_news_ = false;
  std::erase_if(pending_, [&](Sample& sample) {
    if (sample.stretch_ns == 0) {
      sample.function = event.function;
      sample.stretch_ns = std::max<std::uint64_t>(event.compute.count(), sample.window_ns + 1);
    }
    if (sample.working_set_bytes > 0) samples.push_back(sample);
    return sample.working_set_bytes > 0;
  });
}

void SpotSampler::run() {
  for (int spots = 0, tries = 1;; ++tries) {
    const Nanoseconds stretch = await_stretch();
    if (stretch == closed) return;
    const Nanoseconds cost_before = pages_.cost();
    is_sampling_ = true;
    const std::uint64_t touched = take_sample(stretch);
    is_sampling_ = false;
    if (touched > 0) spots += touched < much_traffic_bytes ? first_spots : 1;
    if (spots >= first_spots || tries >= 2 * first_spots) {
      sleep((pages_.cost() - cost_before) * pause_per_cost);
    }
  }
}

Nanoseconds SpotSampler::await_stretch() {
  Nanoseconds stretch = closed;
  Nanoseconds computed{};
  let_compute({});
  for (Nanoseconds tick = shortest_tick; sleep(tick);) {
    const Nanoseconds before = std::exchange(stretch, open_stretch_);
    const Nanoseconds lap = let_compute({});
    computed = stretch == before ? computed + lap : Nanoseconds{};
    // A rank that sleeps, or waits for a disk, has nothing to show.
    if (stretch != closed && lap > Nanoseconds{} && computed >= open_after_.load()) return stretch;
    tick = std::min(2 * tick, longest_tick);
    if (stretch == before && stretch != closed) tick = shortest_tick;
  }
  return closed;
}

std::uint64_t SpotSampler::take_sample(Nanoseconds stretch) {
  const Nanoseconds cost_before = pages_.cost();
  const ReferencedPages::Epoch epoch = pages_.clear();
  Nanoseconds during_walks = let_compute({});
  Nanoseconds window = let_compute(spot_window);
  const std::optional<ReferencedPages::Reading> reading = pages_.read(epoch);
  during_walks += let_compute({});
  // The rank runs on during the walks if it has another core. If it ran for longer than they took,
  // it has interrupted one, and the window's length is unknown.
  const Nanoseconds walks = pages_.cost() - cost_before;
  if (!reading || window < spot_window || 2 * during_walks > 3 * walks) return 0;
  window += during_walks / 2;
  const std::uint64_t touched = std::max<std::uint64_t>(reading->referenced_bytes, 1);
  {
    const std::scoped_lock lock(mutex_);
    if (open_stretch_.load() != stretch) return 0;
    pending_.push_back(
        {.window_ns = static_cast<std::uint64_t>(window.count()), .touched_bytes = touched});
    has_news_ = true;
  }
  const double windows =
      1 + in_nanoseconds(let_compute(wait_for_working_set)) / in_nanoseconds(window);
  const std::uint64_t working_set = pages_.working_set(epoch, touched, windows).value_or(touched);
  const std::scoped_lock lock(mutex_);
  pending_.back().working_set_bytes = working_set;
  has_news_ = true;
  return touched;
}

Nanoseconds SpotSampler::let_compute(Nanoseconds time) {
  Nanoseconds computed{};
  for (int naps = 0; naps < most_naps; ++naps) {
    const Nanoseconds before = std::exchange(rank_time_, read_clock(rank_clock_));
    computed += std::max(rank_time_ - before, other_threads_.lap().longest);
    if (computed >= time || !sleep(time - computed)) break;
  }
  return computed;
}

bool SpotSampler::sleep(Nanoseconds time) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, time, [&] { return stopped_; });
}

}  // namespace shmsim::recording
