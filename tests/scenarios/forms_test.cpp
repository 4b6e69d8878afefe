// The vector, neighbourhood and non-blocking forms of collectives, and streams between many ranks.
#include "shmsim/scenarios/benchmarks/block_sizes.hpp"
#include "shmsim/scenarios/benchmarks/halo.hpp"
#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/report/explanation.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

std::vector<std::size_t> sizes_of(BlockSizes sizes, std::size_t mean_bytes, int ranks) {
  std::vector<std::size_t> all(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    all[rank] = blocks_with_mean(sizes, mean_bytes, ranks)(rank, CallSpec::everyone);
  }
  return all;
}

double overlap_of(const std::string& words) {
  const ResolvedCase resolved = case_of(words);
  return overlap_pct({resolved, measure(resolved)}).value();
}

TEST_CASE("uneven blocks keep their mean") {
  using Sizes = std::vector<std::size_t>;
  CHECK(sizes_of(BlockSizes::even, 100, 4) == Sizes{100, 100, 100, 100});
  CHECK(sizes_of(BlockSizes::skewed, 100, 4) == Sizes{25, 75, 125, 175});
  CHECK(sizes_of(BlockSizes::outlier, 100, 4) == Sizes{50, 50, 50, 250});
  CHECK(sizes_of(BlockSizes::skewed, 1, 3) == Sizes{0, 0, 3});
}

TEST_CASE("vector forms give the right result with uneven blocks, in each family of libraries") {
  const std::string words = fmt::format(
      "verify=on ranks=5 root=3 op={}{} blocks={} bytes={} library={}", GENERATE("", "i"),
      GENERATE("gatherv", "scatterv", "allgatherv", "alltoallv"), GENERATE("skewed", "outlier"),
      GENERATE(1, 9001), GENERATE("shmsim", "openmpi-4.1", "mpich-4"));
  CAPTURE(words);
  CHECK(simulate_case(words).verified);
}

TEST_CASE("the rank with the outlier holds up an alltoallv") {
  const std::string words = "op=alltoallv ranks=8 bytes=64K library=mpich-4 blocks=";
  CHECK(simulate_case(words + "outlier").max_us > 2 * simulate_case(words + "even").max_us);
}

TEST_CASE("a grid is as nearly cubic as its ranks allow") {
  CHECK(grid_sides(72, 2) == std::vector{9, 8});
  CHECK(grid_sides(24, 3) == std::vector{4, 3, 2});
  CHECK(grid_sides(128, 4) == std::vector{4, 4, 4, 2});
  CHECK(grid_sides(13, 3) == std::vector{13});
}

TEST_CASE("a halo exchange sends one right message in each direction") {
  const auto [words, messages] = GENERATE(table<std::string, std::uint64_t>({
      {"ranks=2", 2 * 2},
      {"ranks=24", 24 * 6},
      {"ranks=24 stencil=box", 24 * 26},
      {"ranks=9 dimensions=2 stencil=box", 9 * 8},
      {"ranks=12 dimensions=1", 12 * 2},
  }));
  const std::string op = GENERATE("neighbor_alltoall", "neighbor_allgather", "ineighbor_alltoall");
  CAPTURE(words, op);
  const Explanation explanation = explain(case_of("verify=on bytes=300 op=" + op + " " + words));
  CHECK(explanation.result.measurement->verified);
  CHECK(explanation.traffic.messages == messages);
}

TEST_CASE("the time of a stream is shared by the messages of all pairs and directions") {
  const auto time = [](const std::string& words) { return latency_us("bytes=64K " + words); };
  const double one_way = time("op=bandwidth");
  // Each receiver copies its own messages by CMA.
  CHECK(time("op=bibandwidth cma_split=0") ==
        Approx(time("op=bandwidth cma_split=0") / 2).epsilon(0.1));
  CHECK(time("op=multi_bandwidth ranks=2") == Approx(one_way).epsilon(0.05));
  CHECK(time("op=multi_bandwidth ranks=9") == Approx(one_way / 4).epsilon(0.1));
  CHECK(time("op=multi_pingpong ranks=8") == Approx(time("op=pingpong")).epsilon(0.1));
}

TEST_CASE("the computation in a native non-blocking call is part of its time") {
  const Measurement found =
      measure(case_of("op=ibcast ranks=2 compute_ns=5000 iterations=3", Backend::native));
  CHECK(found.compute_us >= 5);
  CHECK(found.compute_us <= found.latency_us);
}

TEST_CASE("a library that yields in each turn of a wait takes one packet in a turn") {
  const auto time = [](const std::string& words) {
    return latency_us("ranks=2 clock_ghz=2 relative_ipc=1 turn_cycles=20000 iterations=16 " +
                      words);
  };
  CHECK(time("op=bandwidth") == Approx(10).epsilon(0.1));
  // The first turn of an exchange comes too early, unless the rank is a turn behind its peer.
  CHECK(time("op=allgather algorithm=ring") >= 10);
  CHECK(time("op=allgather algorithm=ring") < 21);
  CHECK(time("op=allgather algorithm=shm_buffer") < 1);
}

TEST_CASE("a non-blocking call computes for as long as it takes alone, or as long as it is told") {
  const std::string words = "op=iallreduce ranks=8 bytes=4K iterations=16 ";
  const Measurement alone = simulate_case(words + "compute_ns=0");
  CHECK(alone.pure_us == alone.latency_us);
  CHECK(alone.compute_us == 0);

  const Measurement usual = simulate_case(words);
  CHECK(usual.pure_us == alone.latency_us);
  CHECK(usual.compute_us == Approx(alone.latency_us));
  CHECK(usual.latency_us > usual.compute_us);
  CHECK(simulate_case(words + "compute_ns=50000").compute_us == Approx(50));
}

TEST_CASE("a schedule of several rounds advances only when its rank tests or waits") {
  // Between sockets, most of a round's time is the message's way.
  const std::string words = "op=ibarrier ranks=16 placement=socket iterations=32 compute_ns=20000 ";
  CHECK(overlap_of(words + "test_calls=10") > overlap_of(words) + 15);
}

TEST_CASE("a non-blocking call takes its library's schedule, or any algorithm of messages") {
  const std::string words = "op=iallreduce ranks=6 verify=on ";
  CHECK(simulate_case(words + "library=openmpi-4.1").ran == "reduce_then_bcast");
  CHECK(simulate_case(words + "library=mpich-4").ran == "recursive_doubling");
  CHECK(simulate_case(words + "bytes=4K algorithm=ring test_calls=3").ran == "ring");
  CHECK_THAT(refusal_of([&] { case_of(words + "algorithm=shm_buffer"); }),
             Contains("only algorithms that send messages"));
}

}  // namespace
}  // namespace shmsim::test
