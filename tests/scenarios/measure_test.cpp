#include "shmsim/scenarios/benchmarks/measure.hpp"

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/native/doctor.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/benchmarks/convergence.hpp"
#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/registry.hpp"
#include "support/seccomp.hpp"
#include "support/skip.hpp"

namespace shmsim {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

using test::registry;

Measurement simulate(const Benchmark& benchmark, int ranks,
                     const Library& library = Library(registry(), "shmsim")) {
  static const Machine machine = load_machine("xeon-6126");
  return measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                           place(machine.topology(), "core", ranks));
}

Measurement run(const Benchmark& benchmark, int ranks, const std::vector<Setting>& settings = {}) {
  static const Topology host = load_machine("host").topology();
  return measure_native(benchmark, Library(registry(), "shmsim", settings), host,
                        place(host, "core", ranks, Oversubscription::wrap));
}

const Op* any_op() {
  return all_ops()[GENERATE(range(std::size_t{0}, all_ops().size()))];
}

TEST_CASE("a measurement is of each rank's own time in the call, and of nothing else") {
  static int calls = 0;
  Registry own = built_in_registry();
  own.add(
      {Collective::scan, "idle", "Rank r takes r + 1 microseconds", +[](Comm& comm, const Call&) {
         if (comm.rank() == 0) ++calls;
         comm.transport().compute(1us * (comm.rank() + 1));
       }});
  const Library library(own, "shmsim", {{"collective_cycles", "0"}});
  const Benchmark benchmark{.op = find_op("scan"),
                            .algorithm = own.parse(Collective::scan, "idle"),
                            .bytes = 4096,
                            .buffers = GENERATE(Buffers::reused, Buffers::rewritten),
                            .iterations = 7};
  calls = 0;
  const Measurement measurement = simulate(benchmark, 4, library);
  CHECK(measurement.latency_us == Approx((1 + 2 + 3 + 4) / 4.0));
  CHECK(measurement.min_us == Approx(1));
  CHECK(measurement.max_us == Approx(4));
  CHECK(measurement.iterations == 7);
  CHECK(calls > library.warm_up_calls() + 7);
  CHECK(measurement.ran == "idle");
  CHECK(measurement.protocol == Protocol::shared);
}

TEST_CASE("a short run starts after its queue has warmed up") {
  // On the first lap through a box, only the sender has cached its lines.
  const Library library(registry(), "openmpi-4.1");
  const auto latency_us = [&](int calls) {
    return simulate({.op = find_op("pingpong"), .bytes = 8, .iterations = calls}, 2, library)
        .latency_us;
  };
  CHECK(latency_us(16) == Approx(latency_us(1000)).epsilon(0.02));
}

TEST_CASE("unexpected fragments that stay in their cells spare the senders a wait") {
  const auto latency_us = [&](const char* spare_cells) {
    const Library library(registry(), "openmpi-4.1-ucx", {{"cells", spare_cells}});
    const Benchmark gather{.op = find_op("gather"),
                           .algorithm = registry().parse(Collective::gather, "basic_linear"),
                           .bytes = 128 * kib,
                           .iterations = 4};
    return simulate(gather, 16, library).latency_us;
  };
  CHECK(latency_us("512") < 0.75 * latency_us("1"));
}

TEST_CASE("real payload is checked, and takes the same time as timing-only payload") {
  Benchmark benchmark{
      .op = any_op(), .bytes = GENERATE(0U, 20U, 40'000U), .root = 1, .iterations = 3};
  CAPTURE(benchmark.op->name(), benchmark.bytes);
  const Measurement timing_only = simulate(benchmark, 3);
  benchmark.verify = true;
  const Measurement real = simulate(benchmark, 3);
  CHECK(real.verified);
  CHECK_FALSE(timing_only.verified);
  CHECK(real.latency_us == timing_only.latency_us);
}

TEST_CASE("every benchmark runs natively, with each method and kind of buffers") {
  const Op* op = any_op();
  const auto [method, buffers] = GENERATE(std::pair(Method::osu, Buffers::reused),
                                          std::pair(Method::back_to_back, Buffers::rewritten));
  CAPTURE(op->name());
  const Measurement measurement = run(
      {.op = op, .bytes = 40'004, .root = 2, .method = method, .buffers = buffers, .iterations = 4},
      3);
  CHECK(measurement.verified);
  CHECK(measurement.iterations == 4);
  CHECK(measurement.min_us > 0);
}

TEST_CASE("a native run chooses its count, and may cycle through its cold buffers") {
  const Measurement measurement =
      run({.op = find_op("allreduce"), .bytes = mib, .buffers = Buffers::cold}, 2);
  CHECK(measurement.verified);
  CHECK(measurement.iterations >= 5);
}

TEST_CASE("buffers that were rewritten or are cold take longer than reused ones") {
  const auto latency_us = [](Buffers buffers) {
    return simulate({.op = find_op("pingpong"), .bytes = 128 * kib, .buffers = buffers}, 2)
        .latency_us;
  };
  CHECK(latency_us(Buffers::rewritten) > 1.05 * latency_us(Buffers::reused));
  CHECK(latency_us(Buffers::cold) > 1.05 * latency_us(Buffers::reused));
}

TEST_CASE("messages in a window overlap, and idle ranks change nothing") {
  const Measurement pingpong = simulate({.op = find_op("pingpong"), .bytes = 8}, 2);
  CHECK(pingpong.protocol == Protocol::inlined);
  CHECK(simulate({.op = find_op("pingpong"), .bytes = 8}, 5).latency_us ==
        Approx(pingpong.latency_us).epsilon(0.15));
  CHECK(simulate({.op = find_op("bandwidth"), .bytes = 8}, 2).latency_us < pingpong.latency_us);
}

TEST_CASE("a benchmark that cannot be run names the option at fault") {
  CHECK_THROWS_WITH(simulate({.op = find_op("pingpong")}, 1), Contains("--ranks"));
  CHECK_THROWS_WITH(simulate({.op = find_op("bcast"), .root = 2}, 2), Contains("--root"));
  CHECK_THROWS_WITH(simulate({.op = find_op("reduce"), .bytes = 6}, 2),
                    Contains("multiple of 4, not 6"));
  CHECK(simulate({.op = find_op("bcast"), .bytes = 6, .verify = true}, 2).verified);
}

TEST_CASE("a native run says what the host lacks") {
  CHECK_THROWS_WITH(run({.op = find_op("barrier")}, 2, {{"xpmem", "on"}}), Contains("lacks XPMEM"));
  CHECK_THROWS_WITH(run({.op = find_op("alltoall"), .bytes = 1024 * gib}, 16),
                    Contains("MiB are available"));
}

TEST_CASE("when the kernel denies CMA, a run takes the two-copy path and says so") {
  const std::string outcome = test::in_child([] {
    test::deny_system_call(SYS_process_vm_readv);
    const Measurement measurement =
        run({.op = find_op("pingpong"), .bytes = mib, .iterations = 2}, 2);
    const native::Diagnosis diagnosis =
        native::diagnose(Library(registry(), "shmsim").messaging(), 2);
    test::expect(diagnosis.cma_refusal == measurement.cma_refusal);
    return fmt::format("{}: {}", name_of(measurement.protocol, protocol_names),
                       measurement.cma_refusal);
  });
  CHECK_THAT(outcome, Catch::StartsWith("copy: Operation not permitted"));
}

TEST_CASE("the diagnosis tells the usable cores, and the shared memory needed and available") {
  const Messaging messaging = Library(registry(), "shmsim").messaging();
  const native::Diagnosis small = native::diagnose(messaging, 2);
  CHECK(small.shared_bytes_needed < native::diagnose(messaging, 16).shared_bytes_needed);
  CHECK(small.shared_bytes_needed < small.shared_bytes_available);
  CHECK(small.usable_cores == std::ssize(load_machine("host").topology().cores));
}

TEST_CASE("the count that a simulation chooses agrees with 1000 iterations within 2%") {
  test::need_no_sanitizers();
  const Op* op = any_op();
  const Library library(registry(), GENERATE("shmsim", "openmpi-4.1"));
  std::vector<std::optional<Choice>> choices{std::nullopt};
  if (const std::optional<Collective> collective = op->collective()) {
    for (const Algorithm* algorithm : registry().algorithms(*collective)) {
      choices.emplace_back(registry().parse(*collective, algorithm->name));
    }
  }
  // Each algorithm gets one point of the grid, so that a thousand calls of each stay quick.
  std::size_t point = position_of(op) + library.name().size();
  for (const std::optional<Choice>& choice : choices) {
    ++point;
    const bool needs_two = choice && choice->algorithm->name == "two_proc";
    const int ranks = needs_two ? 2 : std::array{2, 5, 8}[point % 3];
    Benchmark benchmark{
        .op = op,
        .algorithm = choice,
        .bytes = op->name() == "barrier"
                     ? 0
                     : std::array<std::size_t, 4>{8, 512, 4 * kib, 64 * kib}[point % 4],
        .method = point % 5 == 0 ? Method::back_to_back : Method::osu};
    CAPTURE(library.name(), op->name(), choice ? choice->text() : "auto", ranks, benchmark.bytes,
            name_of(benchmark.method, method_names));
    const Measurement chosen = simulate(benchmark, ranks, library);
    benchmark.iterations = reference_calls;
    CAPTURE(chosen.iterations);
    CHECK(chosen.latency_us ==
          Approx(simulate(benchmark, ranks, library).latency_us).epsilon(0.02));
  }
}

TEST_CASE("the count that a simulation chooses is within 2% on 48 to 128 ranks too") {
  using Point = std::tuple<std::string, const Op*, std::string, int, Method>;
  const auto [profile, op, algorithm, ranks, method] = GENERATE(values<Point>({
      // One call in 16 is slower.
      {"shmsim", find_op("bcast"), "basic_linear", 64, Method::osu},
      {"shmsim", find_op("barrier"), "smp", 48, Method::osu},
      // The leaves get hundreds of calls ahead of the root.
      {"openmpi-4.1", find_op("gather"), "basic_linear", 48, Method::back_to_back},
      // This case is noisy, and becomes expensive before it converges.
      {"openmpi-4.1", find_op("bcast"), "binomial", 128, Method::osu},
  }));
  CAPTURE(profile, op->name(), algorithm, ranks);
  const Machine machine = load_machine("epyc-7h12");
  const Library library(registry(), profile);
  Benchmark benchmark{.op = op,
                      .algorithm = registry().parse(*op->collective(), algorithm),
                      .bytes = op->name() == "barrier" ? 0U : 8U,
                      .method = method};
  const Placement placement = place(machine.topology(), "core", ranks);
  const auto latency_us = [&] {
    return measure_simulated(benchmark, library, machine.topology(), machine.parameters(),
                             placement)
        .latency_us;
  };
  const double chosen_us = latency_us();
  benchmark.iterations = reference_calls;
  CHECK(chosen_us == Approx(latency_us()).epsilon(0.02));
}

}  // namespace
}  // namespace shmsim
