// Tests the results and the times of the one-sided benchmarks, given as a user would type them.
#include <fmt/format.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/report/description.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/skip.hpp"

namespace shmsim {
namespace {

using Catch::Contains;
using test::case_of;
using test::latency_us;
using test::simulate_case;

const std::string two_nodes = "nodes=2 placement=node ";

TEST_CASE("each library takes the path that its conditions allow") {
  test::need_simgrid();
  const auto [words, path] = GENERATE(table<std::string, std::string>({
      {"op=put", "direct"},
      {"op=put window=create", "cma"},
      {"op=put window=create cma=off", "message"},
      {"op=put window=create xpmem=on", "direct"},
      {"op=put window=create library=openmpi-4.1", "cma"},
      {"op=accumulate window=create library=openmpi-4.1", "message"},
      {"op=put window=create library=mpich-4 cma=on", "message"},
      {"op=put algorithm=message", "message"},
      {"op=put algorithm=rdma", "direct"},
      {two_nodes + "op=accumulate", "rdma"},
      {two_nodes + "op=get library=mvapich2-2.3 sync=pscw", "rdma"},
      {two_nodes + "op=get library=mvapich2-2.3 sync=lock", "message"},
      {"op=strided ARMCI_USE_WIN_ALLOCATE=0", "cma"},
      {"op=strided ARMCI_USE_ALLOC_SHM=0 library=mvapich2-2.3", "message"},
      {"op=strided ARMCI_USE_ALLOC_SHM=0 library=mpich-4", "direct"},
      {two_nodes + "op=strided library=mpich-4 ARMCI_RMA_ATOMICITY=1", "message"},
  }));
  CAPTURE(words);
  CHECK(simulate_case(words + " verify=on").ran == path);
}

TEST_CASE("every pattern gives the right result under every synchronisation") {
  const std::string words = fmt::format(
      "op={} pattern={} sync={} library={} ranks=5 root=3 bytes=1000 verify=on compute_ns=300",
      GENERATE("get", "accumulate", "fetch_and_op"), GENERATE("ring", "fan_in", "hot_spot"),
      GENERATE("flush", "lock", "fence", "pscw"), GENERATE("shmsim", "mpich-4 window=create"));
  CAPTURE(words);
  CHECK(simulate_case(words).verified);
}

TEST_CASE("a ping-pong of active epochs gives the right result") {
  const std::string words = fmt::format(
      "op={} pattern=pingpong sync={} library={} ranks=3 bytes=1000 verify=on compute_ns=300",
      GENERATE("put", "get", "accumulate"), GENERATE("fence", "pscw"),
      GENERATE("shmsim", "mpich-4-ucx"));
  CAPTURE(words);
  CHECK(simulate_case(words).verified);
  CHECK_THAT(test::refusal_of([] { case_of("op=put pattern=pingpong"); }), Contains("sync=fence"));
}

TEST_CASE("a ping-pong has OSU's one and a half fences, or two calls of an epoch, for each put") {
  // Each synchronisation call takes 100 us, so all other costs are negligible.
  const std::string put = "op=put clock_ghz=1 rma_sync_cycles=100000 ";
  const double fence = latency_us(put + "sync=fence");
  CHECK(latency_us(put + "sync=fence pattern=pingpong") == Approx(1.5 * fence).epsilon(0.02));
  CHECK(latency_us(put + "sync=pscw pattern=pingpong") == Approx(200).epsilon(0.02));
}

TEST_CASE("segments in several dimensions, and vectors, give the right result") {
  const std::string words = fmt::format(
      "op=strided transfer={} layout={} algorithm={} bytes=1452 segment=24 stride=40 dimensions=3 "
      "verify=on ARMCI_IOV_METHOD=DIRECT ARMCI_IOV_CHECKS=1",
      GENERATE("put", "get", "accumulate"), GENERATE("strided", "vector", "overlapping"),
      GENERATE("direct", "cma", "message"));
  CAPTURE(words);
  const bool overlaps = words.find("overlapping") != std::string::npos;
  CHECK(simulate_case(words).reasons.front() ==
        (overlaps ? "ARMCI's method is CONSRV, as ARMCI_IOV_CHECKS found overlap"
                  : "ARMCI's method is DIRECT"));
}

TEST_CASE("only a message waits for a target that computes") {
  test::need_simgrid();
  const std::string busy = "op=put compute_ns=50000 ";
  CHECK(latency_us(busy + "algorithm=message") == Approx(50).epsilon(0.15));
  CHECK(latency_us(busy + "algorithm=direct") < 1);
  CHECK(latency_us(busy + "algorithm=cma") < 5);
  CHECK(latency_us(busy + two_nodes + "algorithm=rdma") < 5);
}

TEST_CASE("without its cache, every remote access registers its buffer") {
  test::need_simgrid();
  const std::string get =
      two_nodes + "op=get bytes=16K card_register_ns=7000 card_register_page_ns=250 ";
  CHECK(latency_us(get + "registration_cache=0") - latency_us(get) ==
        Approx(7 + 4 * 0.25).epsilon(0.01));
}

TEST_CASE("gups is exact with accumulate, and counts what get and put lose") {
  const Backend backend = GENERATE(Backend::simulated, Backend::native);
  const std::string gups = "op=gups ranks=3 table=1000 updates=3000 batch=8 verify=on update=";
  const Measurement exact = measure(case_of(gups + "accumulate", backend));
  CHECK(exact.checked_updates == 3000);
  CHECK(exact.lost_updates == 0);
  const Measurement racy = measure(case_of(gups + "get_put sync=fence", backend));
  // 24 updates are in flight together, and each collides with an earlier one with a chance of 1.2%.
  CHECK(racy.lost_updates > 10);
  CHECK(racy.lost_updates < 150);
}

TEST_CASE("one lock for a window serialises what finer ones do not") {
  const std::string ranks = "op=accumulate ranks=12 bytes=16K iterations=10 rma_guard=";
  CHECK(latency_us(ranks + "window_lock pattern=ring") >
        4 * latency_us(ranks + "target_lock pattern=ring"));
  CHECK(latency_us(ranks + "target_lock pattern=fan_in") >
        4 * latency_us(ranks + "striped_locks pattern=fan_in"));
}

TEST_CASE("datatypes pay off only over many segments, and a flush for each never does") {
  const std::string put = "op=strided library=mpich-4 ARMCI_STRIDED_METHOD=IOV ARMCI_IOV_METHOD=";
  CHECK(latency_us(put + "BATCHED bytes=512") < latency_us(put + "DIRECT bytes=512"));
  CHECK(latency_us(put + "DIRECT bytes=64K") < latency_us(put + "BATCHED bytes=64K"));
  CHECK(latency_us(put + "BATCHED bytes=64K") < latency_us(put + "CONSRV bytes=64K"));
  CHECK(latency_us(put + "BATCHED bytes=64K ARMCI_IOV_BATCHED_LIMIT=1") ==
        latency_us(put + "CONSRV bytes=64K"));
}

TEST_CASE("explain lists the conditions of a path, and names the one that failed") {
  test::need_simgrid();
  const std::string text = describe(
      explain(case_of(two_nodes + "op=put library=mvapich2-2.3 sync=fence rma_post_flag=off")));
  CHECK_THAT(text, Contains("rdma: fails on target_ready") && Contains("message: taken") &&
                       Contains("yes small        8 bytes, and the limit is 16384") &&
                       Contains("post flag is not set"));
}

TEST_CASE("ARMCI_VERBOSE tells the defaults of the library") {
  const auto note = [](const std::string& library) {
    return case_of("op=strided ARMCI_VERBOSE=1 library=" + library).library->notes().at(0);
  };
  CHECK_THAT(note("openmpi-4.1"), Contains("ARMCI_STRIDED_METHOD=IOV ARMCI_IOV_METHOD=BATCHED"));
  CHECK_THAT(note("openmpi-5.0"), Contains("ARMCI_STRIDED_METHOD=DIRECT"));
}

TEST_CASE("a one-sided case that cannot run is bad input") {
  test::need_simgrid();
  const auto [words, complaint] = GENERATE(table<std::string, std::string>({
      {"op=put algorithm=ring", "Choices: direct, cma, rdma, message"},
      {"op=put ranks=1", "--ranks: put takes from 2"},
      {"op=put pattern=hot_spot", "would race"},
      {"op=accumulate bytes=6", "multiple of 4, not 6"},
      {"op=strided segment=64 stride=32", "less than a segment"},
      {"op=strided bytes=1K segment=64 segments=3", "3 segments of 64 are 192 bytes"},
      {"op=strided bytes=1G segment=1", "past the limit"},
      {"op=strided ARMCI_IOV_METHOD=SAFEST", "Choices: AUTO, CONSRV, BATCHED, DIRECT"},
      {"op=gups rma_stripes=0", "0 is not from 1"},
      {"op=gups rma_rdma=smal", "did you mean 'small'"},
      {two_nodes + "ranks=4 op=barrier algorithm=hierarchical:across=shm_central",
       "cannot join nodes"},
  }));
  const std::string& asked = words;
  CHECK_THAT(test::refusal_of([&] { case_of(asked); }), Contains(complaint));
  CHECK_THAT(test::refusal_of([] { case_of("op=put algorithm=rdma", Backend::native); }),
             Contains("rdma needs a network card"));
}

TEST_CASE("streams, swaps and fetching accumulates are right on every path") {
  const std::string op =
      GENERATE("put_bandwidth", "get_bandwidth", "get_accumulate", "compare_and_swap");
  const std::string how =
      GENERATE("", "algorithm=message window=create", "pattern=ring sync=pscw ranks=3",
               "pattern=fan_in sync=lock ranks=3 buffers=rewritten");
  CAPTURE(op, how);
  CHECK(simulate_case("verify=on bytes=200 op=" + op + " " + how).verified);
}

TEST_CASE("the operations of a stream share one synchronisation") {
  CHECK(latency_us("op=put_bandwidth sync=pscw") < latency_us("op=put sync=pscw") / 4);
}

}  // namespace
}  // namespace shmsim
