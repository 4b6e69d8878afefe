// Turns a benchmark into its non-blocking form, which computes between the start of a call and the
// wait for it.
#pragma once

#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"
#include "shmsim/scenarios/nonblocking/nonblocking_collective.hpp"

namespace shmsim {

inline constexpr Parameter test_calls{
    .name = "test_calls",
    .help = "How often a rank tests a non-blocking call while it computes",
    .preset = "0",
    .kind = Parameter::Kind::count,
    .max = 10'000};

/// `Blocking` is a `BenchmarkRank` with a function `run_as_schedule(Comm&)`, which makes one call
/// by messages.
template <class Blocking>
class NonblockingRank final : public Blocking {
 public:
  using Blocking::Blocking;

  void call() override {
    collective_.start();
    if (computation_ > Duration{}) {
      const int stretches = std::max(tests_, 1);
      for (int stretch = 0; stretch < stretches; ++stretch) {
        compute(computation_ / stretches);
        if (tests_ > 0) collective_.test();
      }
    }
    collective_.finish();
    ++calls_;
  }

  void start_timing() override {
    Blocking::start_timing();
    calls_ = 0;
    computed_ = {};
  }

  CallDetails details() const override {
    CallDetails details = Blocking::details();
    details.compute_us = in_microseconds(computed_) / static_cast<double>(calls_);
    return details;
  }

 private:
  static constexpr int tag = 1;

  /// A native rank overshoots by up to one reading of its clock, so the time is measured.
  void compute(Duration time) {
    const Instant start = this->now();
    this->comm_.transport().compute(time);
    computed_ += this->now() - start;
  }

  Duration computation_ = this->benchmark_.computation.empty()
                              ? Duration{}
                              : this->benchmark_.computation[this->comm_.rank()];
  int tests_ = static_cast<int>(value_in(this->benchmark_, test_calls));
  std::int64_t calls_ = 0;
  Duration computed_{};
  NonblockingCollective collective_{this->comm_, tag,
                                    [this](Comm& comm) { this->run_as_schedule(comm); }};
};

/// Makes a `Blocking`, or its non-blocking form if the benchmark's operation is one.
template <class Blocking, class... Arguments>
std::unique_ptr<BenchmarkRank> make_in_form(Comm& comm, const Benchmark& benchmark,
                                            Arguments&&... arguments) {
  if (benchmark.op->is_nonblocking()) {
    return std::make_unique<NonblockingRank<Blocking>>(comm, benchmark,
                                                       std::forward<Arguments>(arguments)...);
  }
  return std::make_unique<Blocking>(comm, benchmark, std::forward<Arguments>(arguments)...);
}

}  // namespace shmsim
