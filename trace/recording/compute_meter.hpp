// Measures what each stretch of computation uses besides the calling thread's time: other threads,
// and memory. It does without whatever the kernel refuses.
#pragma once

#include "shmsim/trace/recording/miss_counter.hpp"
#include "shmsim/trace/recording/spot_sampler.hpp"
#include "shmsim/trace/recording/stretch_sampler.hpp"

namespace shmsim::recording {

/// With the value 0, the recorder measures no memory traffic.
inline constexpr const char* traffic_variable = "SHMSIM_TRAFFIC";

class ComputeMeter {
 public:
  ComputeMeter(ReadThreads read_threads, std::optional<MissCounter> counter, bool samples_pages);

  // `now` is from the monotonic clock. These two return whether they took time.
  bool begin_stretch(Nanoseconds now);
  /// The event has its function, and the calling thread's time as `compute`.
  bool end_stretch(Event& event, Nanoseconds now);

  /// Moves the samples that are complete into an event that is about to be written.
  void add_samples(Event& event) {
    for (const Sample& sample : samples_) add_sample(event, sample);
    samples_.clear();
  }
  /// Completes the samples in progress. `event` has ended the last stretch.
  void finish(const Event& event);

 private:
  Nanoseconds shortest_lap() const;
  void read_lap(Event& event, Nanoseconds now);

  ThreadTimes other_threads_;
  std::optional<MissCounter> counter_;
  std::optional<ReferencedPages> pages_;
  std::optional<StretchSampler> stretches_;
  std::optional<SpotSampler> spots_;
  std::vector<Sample> samples_;
  Nanoseconds began_{};
  Nanoseconds lap_began_{};
};

}  // namespace shmsim::recording
