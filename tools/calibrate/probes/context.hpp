// What all probes share: a barrier and a timer.
#pragma once

#include <vector>

#include "shmsim/algorithms/transport/access.hpp"
#include "shmsim/base/statistics.hpp"

namespace shmsim {

/// Times work on any object that has `now()`. It subtracts the overhead of reading the clock.
template <class Clock>
class Stopwatch {
 public:
  explicit Stopwatch(Clock& clock) : clock_(clock) {
    std::vector<double> readings(15);
    for (double& reading : readings) reading = ns_of([] {});
    reading_ns_ = median(readings);
  }

  template <class Work>
  double ns_of(Work work) {
    const Instant start = clock_.now();
    work();
    return in_nanoseconds(clock_.now() - start) - reading_ns_;
  }

 private:
  Clock& clock_;
  double reading_ns_ = 0;
};

/// The median of what `trial(number)` returns, after one trial that warms up.
template <class Trial>
double median_of(int trials, Trial trial) {
  trial(0);
  std::vector<double> times;
  for (int number = 1; number <= trials; ++number) times.push_back(trial(number));
  return median(times);
}

template <Transport T>
class ProbeContext {
 public:
  explicit ProbeContext(T& own_transport)
      : transport(own_transport),
        all(Group::whole_job(transport.size())),
        stopwatch(transport),
        barrier_words_(transport, all, page_bytes, Home::with(0), "barrier") {}

  /// A barrier over all ranks.
  void barrier() {
    Word* arrivals = word_at(barrier_words_.data());
    Word* departures = word_at(barrier_words_.data() + padded_word_bytes);
    ++barriers_;
    if (transport.fetch_add(arrivals, 1, acq_rel) + 1 == barriers_ * transport.size()) {
      transport.store(departures, barriers_, release);
    }
    wait_for_count(transport, departures, barriers_);
  }

  /// In each trial all ranks prepare, and then those for which `works` is true are timed. Returns
  /// the median in nanoseconds, or 0 on the other ranks.
  template <class Prepare, class Work>
  double time(int trials, bool works, Prepare prepare, Work work) {
    return median_of(trials, [&](int /*number*/) {
      prepare();
      barrier();
      const double ns = works ? stopwatch.ns_of(work) : 0;
      barrier();
      return ns;
    });
  }

  T& transport;
  Group all;
  Stopwatch<T> stopwatch;

 private:
  SharedBlock<T> barrier_words_;
  std::uint64_t barriers_ = 0;
};

}  // namespace shmsim
