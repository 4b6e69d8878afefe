// What Open MPI's XHC and acoll components choose and send, worked out from their sources.
#include "shmsim/base/text.hpp"
#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/recorder.hpp"
#include "support/refusal.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

using enum Collective;

std::string picks(std::string_view name, Shape shape, const std::vector<Setting>& settings = {}) {
  const Library library(registry(), name, settings);
  shape.xpmem = library.messaging().xpmem;
  shape.cma = library.messaging().cma;
  return library.select(shape).ran().text();
}

std::string xhc_picks(const Shape& shape, const std::vector<Setting>& settings = {}) {
  return picks("openmpi-xhc", shape, settings);
}

std::string acoll_picks(const Shape& shape, const std::vector<Setting>& settings = {}) {
  return picks("openmpi-acoll", shape, settings);
}

/// The messages that each rank sends in its second bcast of 16 KiB, on `deep_machine`.
std::vector<std::string> sends_in_bcast(int ranks, std::string_view algorithm) {
  const Choice choice = registry().parse(bcast, algorithm);
  return Simulated::run(Library(registry(), "openmpi-acoll"), ranks, [&](Comm& comm) {
    const Scratch data(comm.endpoint(), 16 * kib, Content::timing_only);
    comm.run(Call::bcast(data, Type::int8, 0), &choice);
    comm.endpoint().traffic = {};
    comm.run(Call::bcast(data, Type::int8, 0), &choice);
    return std::to_string(comm.endpoint().traffic.messages);
  });
}

}  // namespace

TEST_CASE("XHC leaves to coll/tuned what it does not implement") {
  const auto as_tuned = [](const Shape& shape, const std::vector<Setting>& settings = {}) {
    return xhc_picks(shape, settings) == picks("openmpi-5.0", shape);
  };
  for (const Collective collective : {barrier, bcast, reduce, allreduce}) {
    CHECK(xhc_picks({collective, 48, mib}) == "xhc");
    CHECK(as_tuned({.collective = collective, .ranks = 48, .nodes = 2}));
    CHECK(as_tuned({collective, 48, 8}, {{"coll_xhc_priority", "0"}}));
  }
  CHECK(as_tuned({allgather, 48, 8}));
  CHECK(as_tuned({.collective = allreduce, .ranks = 48, .commutative = false}));
  CHECK(as_tuned({.collective = reduce, .ranks = 48, .root_is_first = false}));
  CHECK(xhc_picks({.collective = bcast, .ranks = 48, .root_is_first = false}) == "xhc");

  const Setting by_cma{"smsc", "cma"};
  CHECK(xhc_picks({bcast, 48, mib}, {by_cma}) == "xhc");
  CHECK(xhc_picks({allreduce, 48, 4096}, {by_cma}) == "xhc");
  CHECK(as_tuned({allreduce, 48, 4097}, {by_cma}));
  CHECK(xhc_picks({bcast, 48, 256}, {{"smsc", "^cma"}}) == "xhc");
  CHECK(as_tuned({bcast, 48, 257}, {{"smsc", "^cma"}}));
}

TEST_CASE("a component outranks coll/tuned's variables, but not shmsim's own setting") {
  const Setting forced{"coll_tuned_reduce_algorithm", "chain"};
  CHECK(xhc_picks({reduce, 8, 8}, {forced}) == "xhc");
  CHECK(xhc_picks({.collective = reduce, .ranks = 8, .root_is_first = false}, {forced}) == "chain");
  CHECK(xhc_picks({barrier, 8}, {{"barrier", "bruck"}}) == "bruck");
}

TEST_CASE("XHC's variables reach its algorithms") {
  const std::vector<Setting> measured{{"coll_xhc_bcast_hierarchy", "flat"},
                                      {"coll_xhc_bcast_cico_max", "512"},
                                      {"OMPI_MCA_coll_xhc_barrier_hierarchy", "socket"}};
  CHECK(xhc_picks({bcast, 48, 8}, measured) == "xhc:hierarchy=flat:cico_max=512");
  CHECK(xhc_picks({barrier, 48}, measured) == "xhc:hierarchy=socket");
  CHECK(xhc_picks({allreduce, 48, 8}, measured) == "xhc:bcast_hierarchy=flat:bcast_cico_max=512");
  CHECK(xhc_picks({reduce, 48, 8}, {{"coll_xhc_hierarchy", "node,socket,L3cache"}}) ==
        "xhc:hierarchy=l3+socket");
  CHECK(takes_list("OMPI_MCA_coll_xhc_hierarchy"));
  CHECK_FALSE(takes_list("coll_xhc_cico_max"));

  const auto refusal = [](const std::vector<Setting>& settings) {
    return refusal_of([&] { xhc_picks({bcast, 8, 8}, settings); });
  };
  CHECK_THAT(refusal({{"coll_xhc_hierarchy", "numa:2"}}), Catch::Contains("'numa:2'"));
  CHECK_THAT(refusal({{"coll_xhc_chunk_size", "4K"}, {"coll_xhc_bcast_chunk_size", "8K"}}),
             Catch::Contains("give only one"));
}

TEST_CASE(
    "a library that prefers XPMEM does without it where there is none, unless told to use it") {
  Profile profile = built_in_profile("openmpi-xhc");
  CHECK(Library(registry(), profile).messaging().eager_limit == 242);
  profile.host_has_xpmem = false;
  const Library without(registry(), profile);
  CHECK_FALSE(without.messaging().xpmem);
  CHECK(without.messaging().eager_limit == 4016);
  CHECK(without.notes().size() == 1);
  CHECK(Library(registry(), profile, {{"smsc", "xpmem"}}).messaging().xpmem);
}

TEST_CASE("acoll's thresholds") {
  struct Expected {
    Shape shape;
    std::string_view algorithm;
  };
  for (const auto& [shape, algorithm] : std::initializer_list<Expected>{
           {{barrier, 15}, "recursive_doubling"},
           {{barrier, 16}, "acoll_shm"},
           {{bcast, 16, 8192}, "acoll_shm"},
           {{.collective = bcast, .ranks = 16, .root_is_first = false}, "acoll"},
           {{bcast, 16, 8193}, "acoll:by=none:tree=linear"},
           {{bcast, 16, 2 * mib + 1}, "acoll"},
           {{bcast, 32, 32 * kib}, "acoll:tree=linear"},
           {{bcast, 32, 4 * mib}, "acoll:by=none:tree=linear"},
           {{bcast, 128, 256 * kib}, "acoll:tree=linear"},
           {{bcast, 128, 32 * mib}, "acoll:by=none:tree=linear"},
           {{bcast, 192, 32 * mib}, "acoll:by=numa:tree=linear"},
           {{bcast, 256, 8}, "knomial"},
           {{reduce, 64, 8192}, "acoll"},
           {{reduce, 64, mib}, "binomial"},
           {{allreduce, 64, 31}, "recursive_doubling"},
           {{allreduce, 64, 511}, "acoll_shm"},
           {{allreduce, 64, 2048}, "recursive_doubling"},
           {{allreduce, 64, 64 * kib - 1}, "rabenseifner"},
           {{allreduce, 64, 64 * kib}, "acoll_xpmem:by=none"},
           {{allreduce, 64, 16 * mib}, "acoll_xpmem"},
           {{gather, 64, 8}, "acoll"},
           {{allgather, 16, mib}, "acoll:pattern=linear"},
           {{allgather, 64, 4 * kib}, "acoll:pattern=ring"},
           {{allgather, 64, 32 * kib}, "acoll"},
           {{alltoall, 128, 512}, "acoll:split=8"},
           {{alltoall, 128, 4096}, "acoll"},
           {{alltoall, 128, 4097}, "linear"},
       }) {
    CAPTURE(name_of(shape.collective, collective_names), shape.ranks, shape.bytes);
    CHECK(acoll_picks(shape) == algorithm);
  }
  CHECK(acoll_picks({allreduce, 64, mib}, {{"smsc", "cma"}}) == "rabenseifner");
  CHECK(acoll_picks({reduce, 64, mib}, {{"coll_acoll_reserve_memory_for_algo", "1"}}) ==
        "acoll_xpmem");
  CHECK(acoll_picks({barrier, 4}, {{"coll_acoll_comm_size_thresh", "2"}}) == "acoll_shm");
  CHECK(acoll_picks({bcast, 32, 32 * kib}, {{"coll_acoll_sg_size", "16"}}) ==
        "acoll:by=none:tree=linear");
}

TEST_CASE("acoll's messages") {
  const Library library(registry(), "openmpi-acoll");
  const auto steps = [&](const Sample& sample, int rank, std::string_view algorithm) {
    return record(library, sample, rank, algorithm).steps;
  };
  CHECK(steps({gather, 7, 4, 4}, 4, "acoll:subgroup=3") == "c4 4<3 4<5 12<0 4<6");
  CHECK(steps({gather, 8, 4}, 4, "acoll:subgroup=2:node=4") == "c4 4<5 8<6 16>0");
  // These two first create their communicators.
  CHECK_THAT(steps({allgather, 6, 4}, 2, "acoll:subgroup=2"),
             Catch::EndsWith("c4 4<3 4>3 8<0 8>4 8<0 8>4 8>>3 8>>3 0>0 0<0"));
  CHECK_THAT(steps({alltoall, 4, 4}, 1, "acoll"),
             Catch::EndsWith("c8 8<3 8>>3 c4 c4 8<0 8>0 c4 c4"));

  // Three ranks share an L3. Rank 0 sends to the two other leaders, and each to its two members.
  using Counts = std::vector<std::string>;
  CHECK(sends_in_bcast(9, "acoll:tree=linear") ==
        Counts{"4", "0", "0", "2", "0", "0", "2", "0", "0"});
  CHECK(sends_in_bcast(9, "acoll_shm") == Counts(9, "0"));
}

}  // namespace shmsim::test
