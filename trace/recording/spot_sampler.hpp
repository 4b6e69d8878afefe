// Samples short windows inside long stretches, from a thread of its own.
//
// A stretch that sweeps its data ten times touches no more than one that sweeps them once. Only a
// window that is shorter than a sweep tells them apart. The thread takes no signals. The rank
// waits for it only if it maps memory while the thread walks its page tables.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "shmsim/trace/recording/referenced_pages.hpp"
#include "shmsim/trace/recording/sample.hpp"
#include "shmsim/trace/recording/thread_times.hpp"

namespace shmsim::recording {

/// Only the thread that constructs it may call its members.
class SpotSampler {
 public:
  /// Throws std::system_error if no thread can be started.
  SpotSampler(ReferencedPages& pages, ReadThreads read_threads);
  SpotSampler(const SpotSampler&) = delete;
  SpotSampler& operator=(const SpotSampler&) = delete;
  ~SpotSampler() { stop(); }

  /// The stretch that begins `now` may be sampled once it has computed for `after`.
  void begin_stretch(Nanoseconds now, Nanoseconds after) {
    open_after_.store(after, std::memory_order_relaxed);
    open_stretch_.store(now, std::memory_order_release);
  }
  /// Call this as soon as the stretch ends.
  void close() { open_stretch_.store(closed, std::memory_order_relaxed); }
  /// Notes the stretch that has been closed, and moves the completed samples to `samples`.
  void end_stretch(const Event& event, std::vector<Sample>& samples) {
    if (has_news_.load(std::memory_order_relaxed)) collect(event, samples);
  }
  /// Completes the sample in progress, and ends the thread.
  void stop();

  bool is_sampling() const { return is_sampling_.load(std::memory_order_relaxed); }

 private:
  static constexpr Nanoseconds closed = Nanoseconds::max();

  void collect(const Event& event, std::vector<Sample>& samples);

  // These run in the sampler's thread.
  void run();
  /// Returns a stretch that may be sampled and is computing, or `closed` once the sampler is
  /// stopped.
  Nanoseconds await_stretch();
  /// Returns the bytes that were touched in the window, or 0 if the sample failed.
  std::uint64_t take_sample(Nanoseconds stretch);
  /// Sleeps until the rank has computed for `time`, or has idled for long. Returns how long it has
  /// computed since the last call.
  Nanoseconds let_compute(Nanoseconds time);
  /// Returns false if the sampler has been stopped.
  bool sleep(Nanoseconds time);

  ReferencedPages& pages_;
  ThreadTimes other_threads_;
  clockid_t rank_clock_{};
  Nanoseconds rank_time_{};

  std::atomic<Nanoseconds> open_stretch_ = closed;  // The time at which it began.
  std::atomic<Nanoseconds> open_after_ = Nanoseconds{};
  std::atomic<bool> is_sampling_ = false;
  std::atomic<bool> has_news_ = false;

  std::mutex mutex_;  // For the members below.
  std::condition_variable wake_;
  bool stopped_ = false;
  /// A sample is complete once it has its stretch from the rank, and its working set from the
  /// thread.
  std::vector<Sample> pending_;

  std::thread thread_;
};

}  // namespace shmsim::recording
