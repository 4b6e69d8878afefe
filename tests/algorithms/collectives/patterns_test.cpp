// What one rank sends, receives, copies and combines, worked out on paper. `RankSteps::steps`
// explains the notation.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/pieces.hpp"
#include "support/catch.hpp"
#include "support/recorder.hpp"
#include "support/refusal.hpp"

namespace shmsim::test {
namespace {

using enum Collective;

const Library& open_mpi() {
  static const Registry registry = [] {
    Registry messages;
    add_message_algorithms(messages);
    add_built_in_queues(messages, {});
    return messages;
  }();
  static const Library library(registry, "openmpi-4.1");
  return library;
}

std::string steps(const Sample& sample, int rank, std::string_view algorithm) {
  return record(open_mpi(), sample, rank, algorithm).steps;
}

std::string runs(const Shape& shape, std::string_view algorithm) {
  const Choice asked = open_mpi().registry().parse(shape.collective, algorithm);
  return open_mpi().select(shape, &asked).ran().text();
}

}  // namespace

TEST_CASE("a segment is a whole number of elements, and a tie rounds down") {
  const auto first_segment = [](std::size_t wanted) {
    return collectives::Pieces::segments(80, 8, wanted)[0].bytes;
  };
  CHECK(first_segment(0) == 80);
  CHECK(first_segment(7) == 80);
  CHECK(first_segment(20) == 16);
  CHECK(first_segment(21) == 24);
  CHECK(first_segment(1000) == 80);
}

TEST_CASE("barrier patterns") {
  CHECK(steps({barrier, 3}, 0, "linear") == "0<* 0<* 0>1 0>2");
  CHECK(steps({barrier, 3}, 1, "double_ring") == "0<0 0>2 0<0 0=>2");
  CHECK(steps({barrier, 5}, 0, "recursive_doubling") == "0<4 0<1 0>1 0<2 0>2 0=>4");
  CHECK(steps({barrier, 5}, 0, "recursive_doubling:variant=mvapich") == "0<4 0<1 0>1 0<2 0>2 0>4");
  CHECK(steps({barrier, 5}, 0, "bruck") == "0<4 0>1 0<3 0>2 0<1 0>4");
  CHECK(steps({barrier, 8}, 4, "tree") == "0<5 0<6 0>0 0<0 0>6 0>5");
}

TEST_CASE("bcast patterns") {
  CHECK(steps({bcast, 8, 8}, 1, "binomial") == "8<0 8>>3 8>>5");
  CHECK(steps({bcast, 8, 8}, 4, "binomial:variant=mpich") == "8<0 8>6 8>5");
  CHECK(steps({bcast, 3, 20}, 1, "pipeline:segsize=8") == "8<0 8<0 8>>2 4<0 8>>2 4>>2");
  CHECK(steps({bcast, 4, 12}, 0, "split_binary_tree") == "8>1 4>2 4>3");
  CHECK(steps({bcast, 4, 12}, 1, "split_binary_tree") == "8<0 8>3 4<2 8>2");
  // Rank 3 has no partner in the last step, so rank 1 passes it the pieces of ranks 4 and 5.
  CHECK(steps({bcast, 6, 24}, 3, "scatter_allgather") == "4<2 4<2 4>2 8<1 8>1 8<1");
}

TEST_CASE("reduce patterns") {
  CHECK(steps({reduce, 4, 8, 1}, 1, "linear") == "8<3 8<2 +8 +8 8<0 +8");
  CHECK(steps({reduce, 8, 8}, 0, "binomial") == "8<1 8<2 +8 8<4 +8 +8");
  CHECK(steps({reduce, 8, 8}, 0, "binomial:variant=mpich") == "c8 8<1 +8 8<2 +8 8<4 +8");
  CHECK(steps({reduce, 3, 12}, 1, "pipeline:segsize=8") == "8<2 4<2 +8 8>0 +4 4>0");
  CHECK(steps({reduce, 2, 12}, 1, "pipeline:segsize=4:max_requests=2") == "4=>0 4=>0 4=>0");
  CHECK(steps({reduce, 4, 8}, 0, "in-order_binary") == "8>1 8<3");
  CHECK(steps({reduce, 8, 8}, 4, "knomial") == "c8 8<7 8<6 8<5 +8 +8 +8 8>0");
  CHECK(steps({reduce, 4, 16}, 1, "rabenseifner") == "c16 8<0 8>0 +8 4<3 4>3 +4 4<3 8>0");
}

TEST_CASE("allreduce patterns") {
  CHECK(steps({allreduce, 3, 8}, 0, "recursive_doubling") == "c8 8>1 8<1");
  CHECK(steps({allreduce, 2, 8}, 0, "recursive_doubling") == "c8 8<1 8>1 +8");
  CHECK(steps({allreduce, 2, 8}, 1, "recursive_doubling") == "c8 8<0 8>0 +8 c8");
  CHECK(steps({allreduce, 2, 8}, 1, "recursive_doubling:variant=mpich") == "c8 8<0 8>0 +8");
  CHECK(steps({allreduce, 3, 16}, 0, "ring") == "c16 4<2 8>1 4<2 +4 4>1 +4 8<2 4>1 4<2 8>1");
  CHECK(steps({allreduce, 2, 8}, 0, "ring:variant=mvapich") == "4<1 4>>1 +4 4<1 4>1");
  CHECK(steps({allreduce, 3, 16}, 1, "rabenseifner") == "c16 8<0 8>0 +8 8>0 16<0");
  CHECK(steps({allreduce, 3, 16}, 0, "rabenseifner:variant=mpich") == "c16 16>1 16<1");
}

TEST_CASE("gather and scatter patterns") {
  CHECK(steps({gather, 7, 4}, 4, "binomial") == "c4 4<5 4<6 12>0");
  CHECK(steps({gather, 4, 4, 1}, 1, "binomial") == "c4 4<2 8<3 c4 c12");
  CHECK(steps({gather, 4, 4, 1}, 1, "binomial:variant=mpich") == "c4 4<2 8<3 c4 c4");
  CHECK(steps({gather, 2, 12}, 0, "linear_sync:segsize=8") == "8<1 0>1 4<1 c12");
  CHECK(steps({scatter, 7, 4}, 0, "binomial") == "c4 12>4 8>2 4>1");
  CHECK(steps({scatter, 7, 4}, 0, "binomial:variant=mpich") == "12>4 8>2 4>1 c4");
  CHECK(steps({scatter, 4, 4}, 0, "linear_nb:max_requests=2") == "c4 4>>1 4>2 4>>3");
}

TEST_CASE("allgather and alltoall patterns") {
  CHECK(steps({allgather, 5, 4}, 1, "bruck") == "c4 4<2 4>0 8<3 8>4 4<0 4>2 c16 c4 c16");
  CHECK(steps({allgather, 6, 4}, 0, "neighbor") == "c4 4<1 4>1 8<5 8>5 8<1 8>1");
  CHECK(steps({allgather, 5, 4}, 0, "sparbit") == "c4 4>>4 4<1 4>>2 4<3 4>>1 4<4 4>>1 4<4");
  CHECK(steps({alltoall, 3, 4}, 0, "linear") == "c4 4<1 4<2 4>>2 4>>1");
  CHECK(steps({alltoall, 4, 4}, 0, "scattered:throttle=2") == "c4 4<1 4>>3 4<2 4<3 4>>2 4>>1");
  CHECK(steps({alltoall, 4, 4}, 1, "pairwise") == "4<0 4>2 4<3 4>3 4<2 4>0 c4");
  CHECK(steps({alltoall, 4, 4}, 1, "pairwise:variant=mpich") == "c4 4<0 4>0 4<3 4>3 4<2 4>2");
}

TEST_CASE("reduce_scatter and scan patterns") {
  CHECK(steps({reduce_scatter, 4, 16}, 1, "recursive_halving") == "c16 8<3 8>3 +8 4<0 4>0 +4 c4");
  CHECK(steps({reduce_scatter, 4, 16}, 1, "butterfly") == "c16 8<0 8>0 +8 4<3 4>3 +4 4<2 4>2");
  CHECK(steps({scan, 3, 4}, 1, "linear") == "c4 4<0 +4 4>2");
  CHECK(steps({scan, 3, 4}, 2, "recursive_doubling") == "c4 c4 4<0 4>0 +4 +4");
}

TEST_CASE("an empty call sends nothing") {
  CHECK(steps({allreduce, 4, 0}, 0, "recursive_doubling").empty());
}

TEST_CASE("an algorithm that cannot take a call falls back") {
  CHECK(runs({bcast, 8, 7}, "scatter_allgather") == "basic_linear");
  CHECK(runs({bcast, 8, 8}, "scatter_allgather") == "scatter_allgather");
  CHECK(runs({bcast, 8, 7}, "scatter_allgather:variant=mpich") ==
        "scatter_allgather:variant=mpich");
  CHECK(runs({bcast, 8, 127}, "split_binary_tree:segsize=64") == "chain:segsize=64:fanout=1");
  CHECK(runs({reduce, 13, 7}, "rabenseifner") == "linear");
  CHECK(runs({reduce, 13, 8}, "rabenseifner") == "rabenseifner");
  CHECK(runs({reduce, 13, 7}, "rabenseifner:variant=mpich") == "binomial:variant=mpich");
  CHECK(runs({.collective = reduce, .ranks = 4, .commutative = false}, "binary:segsize=1K") ==
        "in-order_binary:segsize=1K");
  CHECK(runs({allreduce, 4, 255}, "segmented_ring:segsize=64") == "ring");
  CHECK(runs({allreduce, 4, 256}, "segmented_ring:segsize=64") == "segmented_ring:segsize=64");
  CHECK(runs({allreduce, 4, 3}, "rabenseifner") == "basic_linear");
  CHECK(runs({allgather, 6, 4}, "recursive_doubling") == "bruck");
  CHECK(runs({allgather, 7, 4}, "neighbor") == "ring");
  CHECK(runs({.collective = gather, .ranks = 4, .blocks_vary = true}, "binomial") ==
        "basic_linear");
  CHECK(runs({.collective = alltoall, .ranks = 4, .swap_in_place = true}, "modified_bruck") ==
        "inplace");
  CHECK(refusal_of([] { runs({barrier, 3}, "two_proc"); }) ==
        "two_proc takes no more than 2 ranks");
}

}  // namespace shmsim::test
