#include "shmsim/sim/observers/slices.hpp"

#include <functional>
#include <utility>

namespace shmsim::sim {

void SliceMerger::operator()(Activity activity, Instant from, Instant until) {
  if (until - from >= grain_) flush();
  if (gathered_.total() == Duration{}) gathered_from_ = from;
  gathered_[activity] += until - from;
  if (gathered_.total() >= grain_) flush();
}

std::vector<Slice> SliceMerger::finish() {
  flush();
  return std::move(slices_);
}

void SliceMerger::flush() {
  for (std::size_t activity = 0; activity < gathered_.parts.size(); ++activity) {
    const Duration time = std::exchange(gathered_.parts[activity], {});
    if (time == Duration{}) continue;
    slices_.push_back({static_cast<Activity>(activity), gathered_from_, gathered_from_ + time});
    gathered_from_ += time;
  }
}

std::vector<Slice> slices_of(const History& history, Instant from, Instant until, Duration grain) {
  SliceMerger merger(grain);
  history.for_each(from, until, std::ref(merger));
  return merger.finish();
}

Duration grain_for(std::span<const History> histories, std::size_t max_slices) {
  std::size_t slices = 0;
  Duration total{};
  for (const History& history : histories) {
    slices += history.intervals();
    total += history.end() - history.entry();
  }
  Duration grain{};
  while (slices > max_slices && grain < total) {
    grain = std::max({2 * grain, total / static_cast<Duration::rep>(max_slices), Duration(1)});
    slices = 0;
    for (const History& history : histories) {
      slices += slices_of(history, history.entry(), history.end(), grain).size();
    }
  }
  return grain;
}

}  // namespace shmsim::sim
