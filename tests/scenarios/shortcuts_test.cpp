// Shortcuts must stay within 2% of the full simulation at the median, and 5% at the 99th
// percentile. A case with `iterations` is simulated in full.
#include "shmsim/scenarios/benchmarks/shortcuts.hpp"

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

std::size_t one_send(const Library& /*library*/) {
  return 1;
}

/// Simulates with shortcuts and in full, and returns the relative difference. The full simulation
/// times `calls` calls, after a whole warm-up.
double error_of_shortcuts(Benchmark benchmark, const Library& library, int ranks, int calls,
                          std::mt19937& random) {
  static const Machine machine = load_machine("epyc-7h12");
  const Placement placement =
      place(machine.topology(), one_of(random, {"core", "l3cache", "socket"}), ranks);
  const auto measure = [&] {
    return measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                             placement);
  };
  const Measurement quick = measure();
  benchmark.iterations = calls;
  const Measurement full = measure();
  CHECK(quick.ran == full.ran);
  return std::abs(quick.latency_us / full.latency_us - 1);
}

void check_errors(const std::vector<double>& errors) {
  CAPTURE(errors);
  CHECK(median(errors) <= 0.02);
  CHECK(quantile(errors, 0.99) <= 0.05);
}

TEST_CASE("a short warm-up keeps the time of random cases of up to 128 ranks") {
  test::need_no_sanitizers();
  std::mt19937 random(1);
  std::vector<double> errors;
  while (errors.size() < 100) {
    const Library library(
        test::registry(),
        one_of(random, {"openmpi-5.0", "openmpi-4.1", "openmpi-4.1-ucx", "mpich-4", "shmsim"}));
    const Benchmark benchmark{
        .op = find_op(one_of(random, {"barrier", "bcast", "reduce", "allreduce", "gather",
                                      "scatter", "allgather", "alltoall"})),
        .bytes = std::size_t{8} << random() % 11};
    const bool is_all_to_all =
        benchmark.op == find_op("allgather") || benchmark.op == find_op("alltoall");
    const int ranks =
        errors.size() % 10 == 0 && !is_all_to_all ? 128 : 32 + static_cast<int>(random() % 17);
    // So many calls get a warm-up that covers the longest lap.
    errors.push_back(error_of_shortcuts(benchmark, library, ranks, 520, random));
  }
  check_errors(errors);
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
    REQUIRE(shortcuts_for(library, benchmark, ranks, one_send).library.messaging().train_length >
            1);
    errors.push_back(error_of_shortcuts(benchmark, library, ranks, 4, random));
  }
  check_errors(errors);
}

TEST_CASE("one call is timed if it moves many gigabytes, and a second if the first met faults") {
  const Machine machine = load_machine("epyc-7h12");
  const Library library(test::registry(), "mpich-4-ucx", {{"UCX_CMA_SEG_SIZE", "64M"}});
  const auto calls_made = [&](const char* op, const char* algorithm) {
    struct Counter : CallObserver {
      int calls = 0;
      void entering(Comm& /*comm*/, int call) override { calls = call + 1; }
      void leaving(Comm& /*comm*/, int /*call*/) override {}
    } counter;
    Benchmark benchmark{.op = find_op(op), .bytes = 8 * mib};
    benchmark.algorithm = test::registry().parse(*benchmark.op->collective(), algorithm);
    const auto measure = [&](CallObserver* observer) {
      return measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                               place(machine.topology(), "core", 32), observer);
    };
    const Measurement quick = measure(&counter);
    CHECK(quick.iterations == 1);
    benchmark.iterations = 4;
    CHECK(quick.latency_us == Approx(measure(nullptr).latency_us).epsilon(0.02));
    return counter.calls;
  };
  CHECK(calls_made("alltoall", "pairwise") == 1);
  CHECK(calls_made("alltoall", "modified_bruck") == 2);  // It has temporary buffers.
}

TEST_CASE("an alltoall that sends to many peers at once is simulated without trains") {
  const Machine machine = load_machine("epyc-7h12");
  const Library library(test::registry(), "mpich-4", {{"calls_until_established", "0"}});
  struct Spy : CallObserver {
    struct Seen {
      std::size_t train_length;
    };
    void entering(Comm& comm, int /*call*/) override {
      throw Seen{comm.library().messaging().train_length};
    }
    void leaving(Comm& /*comm*/, int /*call*/) override {}
  } spy;
  const auto train_length = [&](const char* algorithm) -> std::size_t {
    Benchmark benchmark{.op = find_op("alltoall"), .bytes = mib};
    benchmark.algorithm = test::registry().parse(Collective::alltoall, algorithm);
    try {
      measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                        place(machine.topology(), "core", 32), &spy);
    } catch (const Spy::Seen& seen) {
      return seen.train_length;
    }
    return 0;
  };
  CHECK(train_length("pairwise") == 4);
  CHECK(train_length("linear") == 1);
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

TEST_CASE("a case with a given number of iterations takes no shortcuts") {
  const Library library(test::registry(), "mpich-4");
  const auto [used, warm_rings, one_call] = shortcuts_for(
      library, {.op = find_op("alltoall"), .bytes = mib, .iterations = 2}, 128, one_send);
  CHECK_FALSE(warm_rings);
  CHECK_FALSE(one_call);
  CHECK(used.messaging().train_length == 1);
  CHECK(used.warm_up_calls() == library.warm_up_calls());
}

}  // namespace
}  // namespace shmsim
