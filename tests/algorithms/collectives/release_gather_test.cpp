#include <fmt/ranges.h>

#include "shmsim/algorithms/collectives/shared/release_gather_trees.hpp"
#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

/// The children of each rank that has any, in the tree for that call.
std::string release_gather_children(const Library& library, const Shape& call,
                                    std::string_view placement = "core") {
  const Arguments arguments = library.select(call).ran().arguments;
  const RankBody body = [&](Comm& comm) {
    const collectives::ReleaseGatherTrees trees(comm, arguments);
    const Tree& tree =
        call.collective == Collective::bcast ? trees.for_bcast() : trees.for_reduce(call.bytes);
    return tree.is_leaf() ? "" : fmt::format("{}:{}", comm.rank(), fmt::join(tree.children, ","));
  };
  std::vector<std::string> lists = Simulated::run(library, call.ranks, body, placement);
  std::erase(lists, "");
  return fmt::to_string(fmt::join(lists, " "));
}

}  // namespace

TEST_CASE("release_gather has a second tree for long reductions only from MPICH 4.3") {
  const Library old(registry(), "mpich-4");
  const Library recent = GENERATE(
      Library(registry(), "mpich-5"),
      Library(registry(), "mpich-4", {{"MPIR_CVAR_REDUCE_INTRANODE_TREE_KVAL_LARGE", "2"}}));
  const Shape short_call{Collective::allreduce, 6, 2 * kib};
  const Shape long_call{Collective::allreduce, 6, 2 * kib + 4};
  CHECK(release_gather_children(old, long_call) == "0:1,2,3,4 1:5");
  CHECK(release_gather_children(recent, short_call) == "0:1,2,3,4 1:5");
  CHECK(release_gather_children(recent, long_call) == "0:1,2 1:3,4 2:5");
}

TEST_CASE("release_gather's topology-aware trees divide the ranks at the widest level") {
  const Library aware(registry(), "mpich-4",
                      {{"MPIR_CVAR_ENABLE_INTRANODE_TOPOLOGY_AWARE_TREES", "1"}});
  const Shape bcast{Collective::bcast, 6, 8};
  const Shape reduce{Collective::reduce, 6, 8};
  // The even ranks are on one socket, and the odd ones on the other.
  CHECK(release_gather_children(aware, bcast, "socket") == "0:1,2,4 1:3,5");
  CHECK(release_gather_children(aware, reduce, "socket") == "0:4,2,1 1:5,3");
  // Two L3s of three cores.
  CHECK(release_gather_children(aware, bcast) == "0:3,1,2 3:4,5");
  CHECK(release_gather_children({registry(), "mpich-4"}, bcast, "socket") == "0:1,2,3,4,5");
}

TEST_CASE("a bcast by release_gather uses the counters that a barrier has set up") {
  const Library library(registry(), "mpich-4", {{"MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD", "1"}});
  const RankBody body = [](Comm& comm) {
    comm.barrier();
    comm.endpoint().traffic = {};
    std::byte data{};
    comm.run(Call::bcast({&data, 1}, Type::int8, 0));
    return std::to_string(comm.endpoint().traffic.messages);
  };
  // Setting up a second plan would take a barrier of messages.
  CHECK(Simulated::run(library, 2, body) == std::vector<std::string>{"0", "0"});
}

TEST_CASE("a loop that is not vectorised costs its cycles for each element of each child") {
  const auto root_end = [](const std::string& element) {
    const Library library(
        registry(), "mpich-4",
        {{"element_cycles", element}, {"MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD", "1"}});
    const RankBody body = [](Comm& comm) {
      const Scratch in(comm.endpoint(), 4000, Content::timing_only);
      const Scratch out(comm.endpoint(), 4000, Content::timing_only);
      comm.run(Call::reduce(in, out, Type::int32, {}, 0));
      return std::to_string(comm.transport().now().time_since_epoch().count());
    };
    return std::stod(Simulated::run(library, 3, body).front());
  };
  // Two children of 1000 elements each, at 3 GHz, in picoseconds.
  CHECK(root_end("11") - root_end("10") == Approx(2000 * 1000 / 3.0).epsilon(0.01));
}

}  // namespace shmsim::test
