#include "shmsim/tools/replay/traffic_profile.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "shmsim/base/errors.hpp"
#include "shmsim/models/memory/cache.hpp"

namespace shmsim {
namespace {

using recording::Nanoseconds;
using recording::Sample;
using recording::StretchKind;

constexpr std::size_t most_samples_of_kind = 64;
/// No core streams faster. A thread that references pages faster uses about a line of each.
constexpr double fastest_stream_bytes_per_ns = 128;
/// The pace at which a stretch is taken to go through a working set that its caches hold.
constexpr double touched_bytes_per_ns = 16;
/// The most that the marking of pages is taken to have slowed a spot.
constexpr double most_slowdown_of_spot = 4;
/// The factor by which the rates of like stretches differ.
constexpr double scatter_of_rates = 1.25;
constexpr Nanoseconds longest_brief_computation = std::chrono::milliseconds(20);

/// The share of a working set that a cache loses before its next use. The size is that of the
/// pages, of which not every line need be used, so the cache starts to lose them only at its full
/// capacity.
double missed_share(double working_set_bytes, double cache_bytes) {
  return 1 - Cache::survival(working_set_bytes / 2, cache_bytes);
}

double real(std::uint64_t count) {
  return static_cast<double>(count);
}

template <class Of>
double mean_of(const std::vector<Sample>& samples, Of of) {
  return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus{}, of) /
         real(samples.size());
}

template <class Of>
double lower_median_of(const std::vector<Sample>& samples, Of of) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), of);
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

StretchTraffic TrafficRates::in(const recording::Event& event) const {
  const double time = in_nanoseconds(event.compute);
  StretchTraffic traffic{std::min(most_touched_bytes, time * std::max(moved, touched_bytes_per_ns)),
                         time * moved, time * memory};
  if (event.missed_bytes == 0 || !past_counted_cache) return traffic;
  // The counter is right for one size of cache, and the samples say how other sizes differ.
  const double counted = real(event.missed_bytes);
  const double sampled = time * *past_counted_cache;
  const double density = sampled > counted ? counted / sampled : 1;
  const double unseen = std::max(0.0, counted - sampled);
  const auto corrected = [&](double bytes) {
    return std::max(density * bytes, std::min(counted, density * bytes + unseen));
  };
  return {std::max(traffic.touched_bytes, unseen), corrected(traffic.moved_bytes),
          corrected(traffic.memory_bytes)};
}

void TrafficProfile::Selection::add(const Sample& sample) {
  if (seen++ % stride != 0) return;
  kept.push_back(sample);
  if (kept.size() < most_samples_of_kind) return;
  for (std::size_t index = 0; 2 * index < kept.size(); ++index) kept[index] = kept[2 * index];
  kept.resize(kept.size() / 2);
  stride *= 2;
}

void TrafficProfile::add(const recording::Event& event) {
  Kind& own = kinds_[StretchKind::of(event.function, event.compute)];
  (event.missed_bytes > 0 ? own.counted_time : own.uncounted_time) += event.compute;
  own.counted_bytes += event.missed_bytes;
  is_counted_ |= event.missed_bytes > 0;
  for_each_sample(event, [&](const Sample& sample) {
    if (sample.window_ns == 0) throw InputError("a sample of its memory traffic has no duration");
    Kind& sampled = kinds_[sample.kind()];
    (sample.is_spot() ? sampled.spots : sampled.whole).add(sample);
    ++samples_;
    // A smaller delay is lost in the scatter of the stretches' times.
    if (sample.kind().is_short() || 16 * sample.delay_ns < sample.window_ns) return;
    delay_ns_ += real(sample.delay_ns);
    delayed_bytes_ += real(sample.touched_bytes);
  });
}

bool TrafficProfile::is_brief() const {
  Nanoseconds time{};
  for (const auto& [kind, sums] : kinds_) time += sums.uncounted_time + sums.counted_time;
  return time < longest_brief_computation;
}

double TrafficProfile::rate_of(const Sample& sample) const {
  const double bytes = real(sample.touched_bytes);
  double time = real(sample.window_ns);
  if (sample.is_spot() && delayed_bytes_ > 0) {
    time = std::max(time - bytes * delay_ns_ / delayed_bytes_, time / most_slowdown_of_spot);
  }
  const double rate = bytes / time;
  return rate > fastest_stream_bytes_per_ns * threads_ ? rate * line_bytes / page_bytes : rate;
}

// A page can have been watched during all of a spot's walks, or during none.
double TrafficProfile::least_rate_of(Sample spot) const {
  const auto least_window = static_cast<std::uint64_t>(recording::spot_window.count());
  spot.window_ns += spot.window_ns - std::min(spot.window_ns, least_window);
  spot.stretch_ns = std::max(spot.stretch_ns, spot.window_ns + 1);
  return rate_of(spot);
}

// A whole stretch gives a lower bound. Spots raise it only if most of them clearly do, since a
// stretch may stream in one part and not in the rest. A time near a power of two falls on either
// side of it, so the neighbouring kinds count too.
template <class Of>
std::optional<double> TrafficProfile::estimate(StretchKind kind, Of of) const {
  std::vector<Sample> whole;
  std::vector<Sample> spots;
  for (const int step : {0, -1, 1}) {
    const auto found = kinds_.find({kind.function, kind.magnitude + step});
    if (found == kinds_.end()) continue;
    if (whole.empty()) whole = found->second.whole.kept;
    std::ranges::copy(found->second.spots.kept, back_inserter(spots));
  }
  if (whole.empty() && spots.empty()) return std::nullopt;
  if (whole.empty()) return lower_median_of(spots, of);
  const bool sweeps_again =
      !spots.empty() &&
      lower_median_of(spots, std::bind_front(&TrafficProfile::least_rate_of, this)) >
          scatter_of_rates * mean_of(whole, std::bind_front(&TrafficProfile::rate_of, this));
  return std::max(mean_of(whole, of), sweeps_again ? lower_median_of(spots, of) : 0);
}

// A kind that was never sampled is like the rest of the rank's computation.
template <class Of>
double TrafficProfile::estimate_or_mean(StretchKind kind, Of of) const {
  if (const std::optional<double> own = estimate(kind, of)) return *own;
  double sum = 0;
  double total_time = 0;
  for (const auto& [other, sums] : kinds_) {
    const std::optional<double> value = estimate(other, of);
    const double time = value ? in_nanoseconds(sums.uncounted_time + sums.counted_time) : 0;
    sum += value.value_or(0) * time;
    total_time += time;
  }
  return total_time > 0 ? sum / total_time : 0;
}

TrafficRates TrafficProfile::rates(StretchKind kind, const RankCaches& caches,
                                   const StatedTraffic& stated) const {
  constexpr double unlimited = std::numeric_limits<double>::infinity();
  const auto past = [&](double cache_bytes) {
    if (stated.gbps) {
      return *stated.gbps * missed_share(stated.working_set_bytes.value_or(unlimited), cache_bytes);
    }
    return estimate_or_mean(kind, [&](const Sample& sample) {
      const double working_set = stated.working_set_bytes.value_or(real(sample.working_set_bytes));
      return rate_of(sample) * missed_share(working_set, cache_bytes);
    });
  };
  TrafficRates found{.moved = past(caches.own_bytes), .memory = past(caches.all_bytes)};
  if (stated.gbps) {
    found.most_touched_bytes = stated.working_set_bytes.value_or(*stated.gbps > 0 ? unlimited : 0);
    return found;
  }
  const double touched = estimate_or_mean(kind, [&](const Sample& sample) {
    const double in_stretch = rate_of(sample) * real(sample.stretch_ns);
    return std::max(real(sample.touched_bytes),
                    std::min(in_stretch, real(sample.working_set_bytes)));
  });
  found.most_touched_bytes = std::min(touched, stated.working_set_bytes.value_or(unlimited));
  if (!stated.working_set_bytes) {
    found.past_counted_cache = past(std::max(counted_cache_bytes_, caches.own_bytes));
  }
  return found;
}

StretchTraffic TrafficProfile::total(const StatedTraffic& stated) const {
  const double own_bytes = threads_ * RankCaches::least_bytes_of_core;
  StretchTraffic all;
  for (const auto& [kind, sums] : kinds_) {
    const TrafficRates found = rates(kind, {own_bytes, own_bytes}, stated);
    all.moved_bytes +=
        found.in({.compute = sums.uncounted_time}).moved_bytes +
        found.in({.compute = sums.counted_time, .missed_bytes = sums.counted_bytes}).moved_bytes;
    all.touched_bytes = std::max(all.touched_bytes, found.most_touched_bytes);
  }
  return all;
}

}  // namespace shmsim
