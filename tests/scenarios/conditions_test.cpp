// Late arrivals, the placement of shared pages, and another job on the node.
#include "shmsim/scenarios/benchmarks/conditions.hpp"

#include "shmsim/native/cpus.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/skip.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

TEST_CASE("in a barrier, each rank waits for the last to arrive") {
  // The last of P uniform delays has the mean N P / (P + 1), and a rank's own has N / 2.
  const int ranks = GENERATE(2, 9);
  const double wait_us = 1000 * (ranks / (ranks + 1.0) - 0.5);
  CHECK(latency_us(fmt::format("op=barrier iterations=1000 skew_ns=1000000 ranks={}", ranks)) ==
        Approx(wait_us).epsilon(0.05));
}

TEST_CASE("a rank's own delay is not timed") {
  const Measurement bcast = simulate_case("op=bcast ranks=4 iterations=64 skew_ns=1000000");
  CHECK(bcast.min_us < 1);  // The root waits for nobody.
  CHECK(bcast.max_us > 100);
}

TEST_CASE("the delays depend on the seed, and not on how long a library warms up") {
  const std::string words = "op=barrier ranks=4 iterations=4 skew_ns=100000000 ";
  const double first = latency_us(words + "seed=7");
  CHECK(latency_us(words + "seed=7") == first);
  CHECK(latency_us(words + "seed=7 library=openmpi-4.1") == Approx(first).margin(2));
  CHECK(latency_us(words + "seed=8") != Approx(first).margin(100));
}

TEST_CASE("native ranks arrive late too") {
  const std::string words = "op=allreduce iterations=20 skew_ns=2000000";
  // Other work on the host can only add to the wait.
  CHECK(measure(case_of(words, Backend::native)).latency_us > latency_us(words) / 2);
}

TEST_CASE("shared pages on the first rank's NUMA node slow the ranks of the other socket") {
  const std::string words =
      "machine=epyc-7h12 op=alltoall algorithm=pairwise ranks=16 placement=numa bytes=1M "
      "cma=off ";
  CHECK(latency_us(words + "shared_pages=first_rank") > 2 * latency_us(words));
}

TEST_CASE("results are right wherever the shared pages are") {
  const std::string words = fmt::format("op={} ranks=3 bytes=40000 verify=on shared_pages={}",
                                        GENERATE("allreduce", "ialltoall", "put"),
                                        GENERATE("first_rank", "first_use", "interleaved"));
  CAPTURE(words);
  CHECK(measure(case_of(words, GENERATE(Backend::simulated, Backend::native))).verified);
}

TEST_CASE("another job slows the copies that go through its memory") {
  const std::string words = "op=pingpong bytes=1M buffers=cold ";
  const double alone = latency_us(words);
  CHECK(latency_us(words + "streaming_cores=all") > 1.2 * alone);
  CHECK(latency_us(words + "streaming_cores=all") == latency_us(words + "streaming_cores=22"));
  CHECK_THAT(refusal_of([&] { case_of(words + "streaming_cores=23"); }),
             Contains("only 22 cores without a rank"));
}

TEST_CASE("a native run starts the other job itself") {
  if (native::Cpus::of_host().cores() < 2) return skip("two cores");
  CHECK(measure(case_of("op=allreduce ranks=1 streaming_cores=1", Backend::native)).verified);
}

}  // namespace
}  // namespace shmsim::test
