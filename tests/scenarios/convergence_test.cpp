// Tests the rule by which a simulation stops, on synthetic series of times.
#include "shmsim/scenarios/benchmarks/convergence.hpp"

#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include "support/catch.hpp"

namespace shmsim {
namespace {

using Series = std::vector<double>;  // Nanoseconds.

constexpr std::uint64_t cheap = 1'000;  // Turns in a call.
constexpr std::uint64_t expensive = 300'000;

Series series_of(const std::function<double(int)>& time_of_call) {
  Series series;
  for (int call = 0; call < reference_calls; ++call) series.push_back(time_of_call(call));
  return series;
}

/// Returns times that are uniformly distributed around 1 us, with this relative standard deviation.
Series noise(double deviation, std::mt19937& random) {
  return series_of([&](int /*call*/) {
    const double uniform = static_cast<double>(random() % 2001) / 1000 - 1;
    return 1000 * (1 + std::numbers::sqrt3 * deviation * uniform);
  });
}

/// Runs one rank, whose first `first_lap` calls use new lines. The series gives the times of the
/// calls that count.
int calls_made(const Series& series, Convergence& convergence, std::uint64_t turns,
               int first_lap = 0) {
  for (int done = 0;; ++done) {
    const int timed = done - convergence.warm_up_calls();
    if (!convergence.admits(done)) return timed;
    const Duration time = nanoseconds(series[std::max(0, timed)]);
    convergence.report(done, time, {done < first_lap, 5'000, turns});
  }
}

int calls_made(const Series& series, std::uint64_t turns, std::size_t bytes = 8) {
  Convergence convergence({.bytes = bytes}, 1, reference_calls);
  return calls_made(series, convergence, turns);
}

double error_after(int calls, const Series& series) {
  const auto mean = [&](int count) {
    return std::reduce(series.begin(), series.begin() + count) / count;
  };
  return std::abs(mean(calls) / mean(reference_calls) - 1);
}

TEST_CASE("on noisy times, expensive simulations stop sooner, and 49 in 50 are within 2%") {
  const double deviation = GENERATE(0.02, 0.05, 0.1);
  constexpr int trials = 1000;
  std::mt19937 random(1);
  std::map<std::uint64_t, int> calls;
  std::map<std::uint64_t, int> misses;
  for (int trial = 0; trial < trials; ++trial) {
    const Series series = noise(deviation, random);
    for (const std::uint64_t turns : {cheap, expensive}) {
      const int made = calls_made(series, turns);
      calls[turns] += made;
      if (error_after(made, series) > 0.02) ++misses[turns];
    }
  }
  CAPTURE(deviation);
  CHECK(misses[cheap] <= trials / 50);
  CHECK(misses[expensive] <= trials / 50);
  CHECK(calls[expensive] < calls[cheap]);
}

TEST_CASE("a simulation of short messages sees a cost that comes once in 16 calls") {
  const Series series = series_of([](int call) { return call % 16 == 13 ? 1600 : 1000; });
  CHECK(error_after(calls_made(series, cheap), series) < 0.002);
}

TEST_CASE("level times stop after 4 calls if the messages are long or the calls expensive") {
  const Series level(reference_calls, 1000);
  CHECK(calls_made(level, cheap) == 16);
  CHECK(calls_made(level, cheap, 64 * kib) == 4);
  CHECK(calls_made(level, expensive) == 4);
}

TEST_CASE("two calls are enough if they are very expensive and agree very closely") {
  Series series(reference_calls, 1000);
  CHECK(calls_made(series, 10 * expensive) == 2);
  series[1] = 1003;
  CHECK(calls_made(series, 10 * expensive) == 3);
}

TEST_CASE("the warm-up covers the first lap, and three more calls if they are cheap") {
  const auto [turns, warm_up] = GENERATE(std::pair{cheap, 8}, std::pair{expensive, 5});
  Convergence convergence({.bytes = 8}, 1, reference_calls);
  calls_made(Series(reference_calls, 1000), convergence, turns, /*first_lap=*/5);
  CHECK(convergence.warm_up_calls() == warm_up);
}

TEST_CASE("a declared lap is left untimed, and whole laps are timed") {
  constexpr int lap = 96;
  const Series series = series_of([](int call) { return call % lap == lap - 1 ? 10'600 : 1000; });
  const auto mean_with = [&](int declared) {
    Convergence convergence({.bytes = 8}, 1, /*most_calls=*/10 * lap, declared);
    const int calls = calls_made(series, convergence, cheap);
    CHECK(convergence.warm_up_calls() >= declared);
    return std::reduce(series.begin(), series.begin() + calls) / calls;
  };
  // One call in 96 takes 9,600 ns longer. Without the lap, the calls end before the first of those.
  CHECK(mean_with(lap) == 1100);
  CHECK(mean_with(0) == 1000);
}

TEST_CASE("a lap that would send a million messages is ignored") {
  Convergence convergence({.bytes = 8}, 1, reference_calls, /*lap=*/200);
  CHECK(calls_made(Series(reference_calls, 1000), convergence, cheap) == slot_return_period);
}

TEST_CASE("a benchmark that can afford no warm-up times its only call") {
  Convergence convergence({.bytes = 8}, 1, /*most_calls=*/0);
  CHECK(calls_made(Series(2, 1000), convergence, cheap, /*first_lap=*/2) == 1);
  CHECK(convergence.warm_up_calls() == 0);
}

TEST_CASE("times that drift never count as converged") {
  const Series series = series_of([](int call) { return 1000 + 20 * call; });
  CHECK(calls_made(series, GENERATE(cheap, expensive)) == reference_calls);
}

}  // namespace
}  // namespace shmsim
