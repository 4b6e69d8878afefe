// Trains must stay within 2% of the full simulation at the median, and 5% at the 99th
// percentile. A case with `iterations` is simulated in full.
#include "shmsim/scenarios/benchmarks/trains.hpp"

#include <cmath>
#include <random>

#include "shmsim/base/statistics.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"
#include "support/skip.hpp"

namespace shmsim {
namespace {

template <class Value>
Value one_of(std::mt19937& random, std::initializer_list<Value> values) {
  return values.begin()[random() % values.size()];
}

/// Simulates with trains and in full, and returns the relative difference.
double error_of_trains(Benchmark benchmark, const Library& library, int ranks,
                       std::mt19937& random) {
  static const Machine machine = load_machine("epyc-7h12");
  const Placement placement =
      place(machine.topology(), one_of(random, {"core", "l3cache", "socket"}), ranks);
  const auto measure = [&] {
    return measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                             placement);
  };
  const Measurement quick = measure();
  benchmark.iterations = std::min(quick.iterations, 4);
  const Measurement full = measure();
  CHECK(quick.ran == full.ran);
  return std::abs(quick.latency_us / full.latency_us - 1);
}

TEST_CASE("trains of fragments keep the time of random cases of up to 128 ranks") {
  test::need_no_sanitizers();
  std::mt19937 random(1);
  std::vector<double> errors;
  // These are the cheapest sizes that get trains.
  for (const auto& [ranks, bytes, profile] : {std::tuple{32, mib, "mpich-4"},
                                              {46, 512 * kib, "mpich-4"},
                                              {128, 256 * kib, "mpich-4"},
                                              {33, 512 * kib, "openmpi-4.1-ucx"},
                                              {45, 256 * kib, "mvapich2-2.3"}}) {
    const Library library(test::registry(), profile,
                          {{"cma", "off"}, {"calls_until_established", "0"}});
    const Benchmark benchmark{.op = find_op(one_of(random, {"allgather", "alltoall"})),
                              .bytes = bytes};
    REQUIRE(with_trains(library, benchmark, ranks).messaging().train_length > 1);
    errors.push_back(error_of_trains(benchmark, library, ranks, random));
  }
  CAPTURE(errors);
  CHECK(median(errors) <= 0.02);
  CHECK(quantile(errors, 0.99) <= 0.05);
}

TEST_CASE("a train has as many fragments as leave 8 packets in the message and 16 in the queue") {
  const auto messaging_for = [](const char* profile, std::size_t bytes) {
    Library library(test::registry(), profile);
    send_in_trains(library, bytes);
    return library.messaging();
  };
  CHECK(messaging_for("mpich-4", 128 * kib).train_length == 1);
  CHECK(messaging_for("mpich-4", 256 * kib).train_length == 2);
  const Messaging longest = messaging_for("mpich-4", 16 * mib);
  CHECK(longest.train_length == 4);
  CHECK(longest.geometry.cells * longest.geometry.cell_bytes == 64 * 16 * kib);
  // A single copy has no fragments.
  CHECK(messaging_for("mpich-4-ucx", mib).train_length == 1);
}

TEST_CASE("trains deliver the right data") {
  const Machine machine = load_machine("xeon-6126");
  Library library(test::registry(), "mpich-4");
  send_in_trains(library, mib);
  const Benchmark benchmark{
      .op = find_op("alltoall"), .bytes = mib + 3, .iterations = 1, .verify = true};
  CHECK(measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                          place(machine.topology(), "core", 3))
            .verified);
}

TEST_CASE("a case with a given number of iterations gets no trains") {
  const Library library(test::registry(), "mpich-4");
  const Library used =
      with_trains(library, {.op = find_op("alltoall"), .bytes = mib, .iterations = 2}, 128);
  CHECK(used.messaging().train_length == 1);
  CHECK(used.warm_up_calls() == library.warm_up_calls());
}

}  // namespace
}  // namespace shmsim
