#include "shmsim/trace/recording/cpu_timer.hpp"

#include "support/catch.hpp"

namespace shmsim::test {
namespace {

using namespace std::chrono_literals;

/// A thread whose time the test advances.
struct ScriptedThread {
  static recording::Nanoseconds read(clockid_t clock) {
    if (clock == CLOCK_MONOTONIC) return wall;
    ++system_calls;
    return cpu;
  }

  /// Returns the CPU time that a new timer finds in that many laps.
  static recording::Nanoseconds measure(int laps, recording::Nanoseconds running,
                                        recording::Nanoseconds descheduled) {
    recording::CpuTimer<read> timer;
    system_calls = 0;
    recording::Nanoseconds found{};
    for (int lap = 0; lap < laps; ++lap) {
      cpu += running;
      wall += running + descheduled;
      found += timer.lap();
    }
    return found;
  }

  static inline recording::Nanoseconds wall;
  static inline recording::Nanoseconds cpu;
  static inline int system_calls;
};

TEST_CASE("a rank with a core of its own reads its CPU clock once in 2 ms") {
  CHECK(ScriptedThread::measure(1000, 100us, 0us) == 100ms);
  CHECK(ScriptedThread::system_calls <= 51);
}

TEST_CASE("time off the core counts as computation for at most one part in 32") {
  const auto running = GENERATE(as<recording::Nanoseconds>(), 60us, 500us, 5ms);
  const auto descheduled = GENERATE(as<recording::Nanoseconds>(), 5us, 30us, 400us, 20ms);
  CAPTURE(running.count(), descheduled.count());
  const auto excess = ScriptedThread::measure(1000, running, descheduled) - 1000 * running;
  CHECK(excess >= 0ns);
  CHECK(32 * excess <= 1000 * (running + descheduled));
}

}  // namespace
}  // namespace shmsim::test
