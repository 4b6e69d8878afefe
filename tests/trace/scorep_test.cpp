// The volumes in these traces are those that Score-P's MPI adapter computes.
#include "recorded_events.hpp"
#include "scorep_writer.hpp"
#include "support/program.hpp"

namespace shmsim::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Sizes = std::vector<std::uint64_t>;
constexpr OTF2_CommRef on_world = ScorepRank::world;
constexpr std::uint32_t no_root = OTF2_COLLECTIVE_ROOT_NONE;

Ending replay(const ScorepArchive& trace, const std::string& options = "--format json") {
  return shell(fmt::format(R"("$shmsim" replay '{}' --machine xeon-6126 {})", trace.path().string(),
                           options));
}

nlohmann::json totals(const ScorepArchive& trace) {
  const Ending ending = replay(trace);
  INFO(ending.err);
  REQUIRE(ending.status == 0);
  return nlohmann::json::parse(ending.out).at(0);
}

/// The input and the output of each blocking collective in turn.
Sizes collective_sizes(const ScorepArchive& trace, int rank) {
  Sizes sizes;
  for (const auto& event : events_of(trace.path(), rank, recording::Action::Kind::collective)) {
    sizes.insert(sizes.end(), {event.actions.front().bytes, event.actions.front().out_bytes});
  }
  return sizes;
}

TEST_CASE("in a trace from Score-P, only the time between calls is computation") {
  const ScorepArchive trace(2, [](ScorepRank& own) {
    if (own.rank == 0) {
      own.region("solve", [&] {
        own.pass(6ms);
        own.region("MPI_Comm_rank", [&] { own.pass(4ms); });
        own.record(OTF2_EvtWriter_BufferFlush, own.now() + 2'000'000'000);
        own.pass(1s);
      });
      return own.call("MPI_Send", OTF2_EvtWriter_MpiSend, 1, on_world, 7, 8);
    }
    own.call("MPI_Irecv", OTF2_EvtWriter_MpiIrecvRequest, 1);
    for (int poll = 0; poll < 1000; ++poll) {
      own.region("MPI_Test", [&] { own.pass(1ms); });
      own.pass(1us);
    }
    own.call("MPI_Test", OTF2_EvtWriter_MpiIrecv, 0, on_world, 7, 8, 1);
  });
  const nlohmann::json row = totals(trace);
  CHECK(row["total_s"].get<double>() == Approx(0.010).epsilon(0.002));
  CHECK(row["compute_s"].get<double>() == Approx(0.005).epsilon(0.002));
  CHECK(row["recorded_mpi_s"].get<double>() == Approx(1.001 / 2));
  CHECK(row["library"] == "openmpi-4.1");
  CHECK(row["placement"] != "core");  // Rank 0 has two threads.
}

TEST_CASE("Score-P's messages go between the right ranks") {
  const ScorepArchive trace(3, [](ScorepRank& own) {
    const int next = (own.rank + 1) % 3;
    const int previous = (own.rank + 2) % 3;
    own.collective(OTF2_COLLECTIVE_OP_CREATE_HANDLE, 0, 0, no_root, on_world, "MPI_Comm_split");
    // A persistent request keeps its number.
    for (int round = 0; round < 2; ++round) {
      own.call("MPI_Start", OTF2_EvtWriter_MpiIrecvRequest, 1);
      own.call("MPI_Issend", OTF2_EvtWriter_MpiIsend, 2 - next, ScorepRank::reversed, 0, 100'000,
               2);
      own.call("MPI_Wait", OTF2_EvtWriter_MpiIsendComplete, 2);
      own.call("MPI_Wait", OTF2_EvtWriter_MpiIrecv, 2 - previous, ScorepRank::reversed, 0, 100'000,
               1);
    }
    own.collective(OTF2_COLLECTIVE_OP_DESTROY_HANDLE, 0, 0, no_root, ScorepRank::reversed,
                   "MPI_Comm_free");
    own.call("MPI_Irecv", OTF2_EvtWriter_MpiIrecvRequest, 3);
    own.call("MPI_Wait", OTF2_EvtWriter_MpiRequestCancelled, 3);
    own.region("MPI_Sendrecv", [&] {
      own.record(OTF2_EvtWriter_MpiSend, 0, ScorepRank::self, 0, 5);
      own.record(OTF2_EvtWriter_MpiRecv, 0, ScorepRank::self, 0, 5);
    });
    // This request is freed, and never ends.
    if (own.rank == 0)
      own.call("MPI_Isend", OTF2_EvtWriter_MpiIsend, 1, ScorepRank::first_and_others, 0, 70'000, 4);
    if (own.rank == 2)
      own.call("MPI_Recv", OTF2_EvtWriter_MpiRecv, 0, ScorepRank::first_and_others, 0, 70'000);
    own.region("MPI_Neighbor_alltoall");
    own.region("MPI_Alloc_mem");
  });
  const Ending ending = replay(trace, "--library openmpi-4.1,mpich-4 --table matrix --format csv");
  CHECK(ending.out == "from,0,1,2\n0,5,200000,70000\n1,0,5,200000\n2,200000,0,5\n");
  CHECK_THAT(ending.err, Contains("leaves out: 3 of MPI_Neighbor_alltoall\n") &&
                             Contains("a trace from Score-P lacks"));
}

TEST_CASE("the sizes of collectives follow from Score-P's volumes") {
  // Blocks of 8 bytes on 4 ranks, with rank 1 as the root.
  const ScorepArchive trace(4, [](ScorepRank& own) {
    const bool root = own.rank == 1;
    own.collective(OTF2_COLLECTIVE_OP_BCAST, root ? 32 : 0, 8, 1);
    own.collective(OTF2_COLLECTIVE_OP_REDUCE, root ? 0 : 8, root ? 24 : 0, 1);  // In place.
    own.collective(OTF2_COLLECTIVE_OP_GATHER, 8, root ? 32 : 0, 1);
    own.collective(OTF2_COLLECTIVE_OP_SCATTER, root ? 32 : 0, 8, 1);
    own.collective(OTF2_COLLECTIVE_OP_ALLREDUCE, 32, 32);
    own.collective(OTF2_COLLECTIVE_OP_ALLREDUCE, 24, 24);  // In place.
    own.collective(OTF2_COLLECTIVE_OP_ALLGATHER, 32, 32);
    own.collective(OTF2_COLLECTIVE_OP_ALLTOALL, 32, 32);
    own.collective(OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, 32, 32);
    own.collective(OTF2_COLLECTIVE_OP_SCAN, 8 * (4 - own.rank), 8 * (own.rank + 1));
    own.collective(OTF2_COLLECTIVE_OP_EXSCAN, 8 * (3 - own.rank), 8 * own.rank);
  });
  CHECK(collective_sizes(trace, 1) ==
        Sizes{8, 0, 8, 8, 8, 32, 32, 8, 8, 8, 8, 8, 8, 32, 32, 32, 32, 8, 8, 8, 8, 8});
  CHECK(collective_sizes(trace, 3) ==
        Sizes{0, 8, 8, 0, 8, 0, 0, 8, 8, 8, 8, 8, 8, 32, 32, 32, 32, 8, 8, 8, 8, 8});
  CHECK(totals(trace)["mpi_s"] > 0);
}

TEST_CASE("the blocks of vector collectives follow from the volumes of all ranks") {
  // The block of rank r has 8 (r + 1) bytes, and all three have 48.
  const ScorepArchive trace(3, [](ScorepRank& own) {
    const std::uint64_t block = 8 * (own.rank + 1);
    const std::uint64_t at_root = own.rank == 0 ? 48 : 0;
    own.collective(OTF2_COLLECTIVE_OP_GATHERV, block, at_root, 0);
    own.collective(OTF2_COLLECTIVE_OP_SCATTERV, at_root, block, 0);
    own.collective(OTF2_COLLECTIVE_OP_ALLGATHERV, 3 * block, 48);
    own.collective(OTF2_COLLECTIVE_OP_ALLGATHERV, 2 * block, 48 - block);  // In place.
    own.collective(OTF2_COLLECTIVE_OP_REDUCE_SCATTER, 48, 3 * block);
    own.collective(OTF2_COLLECTIVE_OP_ALLTOALLV, 48, 3 * block);
  });
  const auto calls = events_of(trace.path(), 0, recording::Action::Kind::collective);
  REQUIRE(calls.size() == 6);
  for (const int call : {0, 2, 3}) CHECK(calls[call].out_blocks == Sizes{8, 16, 24});
  for (const int call : {1, 4, 5}) CHECK(calls[call].in_blocks == Sizes{8, 16, 24});
  CHECK(calls[5].out_blocks == Sizes{8, 8, 8});
  CHECK(totals(trace)["mpi_s"] > 0);
}

TEST_CASE("Score-P's non-blocking collectives begin where they began, and end in any order") {
  const ScorepArchive trace(2, [](ScorepRank& own) {
    const auto end = [&](std::uint64_t request) {
      constexpr std::array operations{OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_COLLECTIVE_OP_ALLGATHERV,
                                      OTF2_COLLECTIVE_OP_ALLTOALLV,
                                      OTF2_COLLECTIVE_OP_CREATE_HANDLE};
      own.call("MPI_Wait", OTF2_EvtWriter_NonBlockingCollectiveComplete, operations.at(request),
               on_world, no_root, 16, 16, request);
    };
    for (const int request : {0, 1, 2, 3}) {
      own.call("MPI_Iallreduce", OTF2_EvtWriter_NonBlockingCollectiveRequest, request);
    }
    own.pass(5ms);
    for (const int request : {0, 1, 2, 3}) end(own.rank == 0 ? request : 3 - request);
  });
  CHECK(totals(trace)["total_s"].get<double>() == Approx(0.005).epsilon(0.01));
  CHECK(replay(trace, "--table matrix --format csv").out == "from,0,1\n0,0,8\n1,8,0\n");
}

TEST_CASE("Score-P's collectives on an intercommunicator count the remote group") {
  const ScorepArchive trace(3, [](ScorepRank& own) {
    const std::array<std::uint32_t, 3> roots{1, OTF2_COLLECTIVE_ROOT_THIS_GROUP,
                                             OTF2_COLLECTIVE_ROOT_SELF};
    const bool first = own.rank == 0;
    const auto call = [&](auto... arguments) {
      own.collective(arguments..., ScorepRank::first_and_others);
    };
    call(OTF2_COLLECTIVE_OP_BCAST, own.rank == 2 ? 8 : 0, first ? 8 : 0, roots.at(own.rank));
    call(OTF2_COLLECTIVE_OP_ALLREDUCE, first ? 16 : 8, first ? 16 : 8, no_root);
    call(OTF2_COLLECTIVE_OP_GATHERV, 8 * own.rank, first ? 24 : 0, first ? roots[2] : 0);
  });
  CHECK(collective_sizes(trace, 0) == Sizes{0, 8, 8, 8, 0, 24});
  CHECK(collective_sizes(trace, 2) == Sizes{8, 0, 8, 8, 16, 0});
  CHECK(totals(trace)["mpi_s"] > 0);
}

TEST_CASE("a trace that cannot be replayed is refused with the reason") {
  const auto barrier = [](ScorepRank& own) { own.collective(OTF2_COLLECTIVE_OP_BARRIER, 0, 0); };
  const auto refusal = [](const ScorepArchive& trace) {
    const Ending ending = replay(trace);
    CHECK(ending.status == 2);
    return ending.err;
  };
  CHECK_THAT(refusal(ScorepArchive(2, barrier, "EZTrace")), Contains("'EZTrace'"));
  const auto unwound = [](ScorepRank& own) {
    own.record(OTF2_EvtWriter_MpiSend, 0, on_world, 0, 8);
  };
  CHECK_THAT(refusal(ScorepArchive(2, unwound)), Contains("SCOREP_ENABLE_UNWINDING"));
  const auto to_nobody = [](ScorepRank& own) {
    own.call("MPI_Send", OTF2_EvtWriter_MpiSend, 2, on_world, 0, 8);
  };
  CHECK_THAT(refusal(ScorepArchive(2, to_nobody)), Contains("100.evt is damaged"));
  for (const std::string name : {"traces/99.evt", "traces/99.def", "traces.def"}) {
    const ScorepArchive trace(2, barrier);
    resize_file(trace.path() / name, file_size(trace.path() / name) - 5);
    CHECK_THAT(refusal(trace), Contains(name));
  }
}

}  // namespace
}  // namespace shmsim::test
