// Reductions whose result every rank gets.
#include <vector>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

Call reduce_to_first(const Call& call) {
  return Call::reduce(call.in, call.out, call.type, call.reduction, 0);
}

/// Rank 0 receives n from each rank, then sends n to each.
void basic_linear(Comm& comm, const Call& call) {
  linear_reduce(comm, reduce_to_first(call));
  linear_bcast(comm, Call::bcast(call.out, call.type, 0));
}

/// A reduce and then a bcast. The library selects the algorithm for each.
void nonoverlapping(Comm& comm, const Call& call) {
  comm.run(reduce_to_first(call));
  comm.run(Call::bcast(call.out, call.type, 0));
}

/// log P exchanges of n, and two more steps unless P is a power of two. Operands stay in order.
void double_recursively(Comm& comm, const Call& call, Partial partial) {
  comm.copy(partial.own(), call.in);
  const Cube cube(comm, Cube::Stays::odd);
  cube.fold(partial);
  if (cube.holds_me()) {
    for (int distance = 1; distance < cube.size(); distance *= 2) {
      partial.trade(partial.whole(), partial.whole(), cube.peer(distance));
    }
  }
  cube.unfold(partial.own(), call.out);
  if (cube.holds_me()) comm.copy(call.out, partial.own());
}

/// Open MPI starts in a temporary buffer, and may have to copy out of it at the end.
void recursive_doubling(Comm& comm, const Call& call) {
  const Scratch temporary = comm.scratch(call.in.size(), call);
  double_recursively(comm, call, {comm, call, temporary, call.out, Partial::Result::moves});
}

/// MPICH's allreduce_intra_recursive_doubling works in the output throughout.
void mpich_recursive_doubling(Comm& comm, const Call& call) {
  const Scratch temporary = comm.scratch(call.in.size(), call);
  double_recursively(comm, call, {comm, call, call.out, temporary});
}

/// Rabenseifner, "Optimization of Collective Reduction Operations", 2004: reduce-scatter by
/// halving, then allgather by those steps in reverse. 2 log P steps; a rank sends 2 n, combines n.
void halve_and_double(Comm& comm, const Call& call, bool as_open_mpi) {
  const Scratch arrived = comm.scratch(call.in.size(), call);
  Partial partial(comm, call, call.out, arrived);
  comm.copy(call.out, call.in);
  const Cube cube(comm, as_open_mpi ? Cube::Stays::even : Cube::Stays::odd);
  fold_and_halve(cube, call, partial, as_open_mpi, [&](const Cutting auto& cut) {
    if (!cube.holds_me()) return;
    for (int distance = cube.size() / 2; distance > 0; distance /= 2) {
      const int peer = cube.peer(distance);
      comm.sendrecv(share(cube, cut, cube.corner(), distance).of(call.out), peer,
                    share(cube, cut, cube.corner() ^ distance, distance).of(call.out), peer);
    }
  });
  cube.unfold(call.out, call.out);
}

void rabenseifner(Comm& comm, const Call& call, const Arguments& arguments) {
  halve_and_double(comm, call, as_open_mpi(arguments));
}

MaybeRefusal unless_splittable(const Shape& shape, const Arguments& arguments) {
  const bool open_mpi = as_open_mpi(arguments);
  return unless_halvable(shape, open_mpi, open_mpi ? "basic_linear" : "recursive_doubling:variant");
}

/// Patarasuk and Yuan, "Bandwidth Optimal All-reduce Algorithms for Clusters of Workstations",
/// 2009: 2 (P - 1) steps of n / P. The first P - 1 steps run `laps` times, each time on one part of
/// every block. The operation must be commutative.
void ring_in_laps(Comm& comm, const Call& call, int laps) {
  const std::size_t element = call.element_bytes();
  const Pieces blocks = Pieces::even(call.in.size(), element, comm.size());
  const auto block = [&](int rank) { return blocks[rank].of(call.out); };
  const auto part = [&](int rank, int lap) {
    return Pieces::even(blocks[rank].bytes, element, laps)[lap].of(block(rank));
  };
  Inboxes inboxes(comm, call, part(0, 0).size(), comm.size() - 1);
  comm.copy(call.out, call.in);
  for (int lap = 0; lap < laps; ++lap) {
    ring_reduce_scatter(comm, call, inboxes, comm.rank(),
                        [&](int rank) { return part(rank, lap); });
  }
  ring_allgather(comm, ahead(comm, 1), block);
}

void ring(Comm& comm, const Call& call) {
  ring_in_laps(comm, call, 1);
}

/// The bytes that one pass of `segmented_ring` should reduce: one segment for each rank.
std::size_t lap_bytes(std::size_t bytes, Type type, int ranks, const Arguments& arguments) {
  const Pieces segments = Pieces::segments(bytes, size_of(type), arguments[segsize]);
  return std::max<std::size_t>(ranks * segments[0].bytes, 1);
}

/// The remainder gets a pass of its own only if it is more than half of a full pass.
void segmented_ring(Comm& comm, const Call& call, const Arguments& arguments) {
  const std::size_t lap = lap_bytes(call.in.size(), call.type, comm.size(), arguments);
  const std::size_t rest = call.in.size() % lap;
  const bool extra = 2 * rest > lap && rest >= comm.size() * call.element_bytes();
  ring_in_laps(comm, call, static_cast<int>(call.in.size() / lap) + (extra ? 1 : 0));
}

/// The same call on a part of the vector.
Call part_of(Call call, Extent part) {
  call.in = part.of(call.in);
  call.out = part.of(call.out);
  return call;
}

/// MVAPICH2's MPIR_Allreduce_pt2pt_ring_MV2 receives straight into the output, and so copies
/// nothing. Blocks are equal; the elements left over get an allreduce of their own.
void mvapich_ring(Comm& comm, const Call& call) {
  if (in_place(call) || comm.size() == 1) {
    ring(comm, call);
    return;
  }
  const std::size_t element = call.element_bytes();
  const std::size_t left_over = call.in.size() / element % comm.size();
  const Extent rest{call.in.size() - left_over * element, left_over * element};
  const Blocks blocks = Blocks::equal(rest.offset / comm.size());
  ConstBytes outgoing = blocks[comm.rank()].of(call.in);
  for (int step = 1; step < comm.size(); ++step) {
    const Extent block = blocks[behind(comm, step)];
    Request receiving = comm.irecv(block.of(call.out), behind(comm, 1));
    Request sending = comm.isend(outgoing, ahead(comm, 1));
    comm.wait(receiving);
    comm.combine(block.of(call.out), block.of(call.in), block.of(call.out), call);
    comm.wait(sending);
    outgoing = block.of(call.out);
  }
  ring_allgather(comm, ahead(comm, 1), [&](int rank) { return blocks[rank].of(call.out); });
  if (std::cmp_greater_equal(left_over, power_of_two_in(comm.size()))) {
    halve_and_double(comm, part_of(call, rest), false);
  } else if (left_over > 0) {
    mpich_recursive_doubling(comm, part_of(call, rest));
  }
}

MaybeRefusal unless_block_each(const Shape& shape, const Arguments& arguments) {
  const std::string_view fallback =
      as_open_mpi(arguments) ? "recursive_doubling" : "rabenseifner:variant=mpich";
  return first_of(unless_commutative(shape, fallback),
                  unless_element_each(shape, shape.ranks, fallback));
}

MaybeRefusal unless_segment_each(const Shape& shape, const Arguments& arguments) {
  return first_of(unless_commutative(shape, "ring"),
                  unless(shape.bytes >= lap_bytes(shape.bytes, shape.type, shape.ranks, arguments),
                         "needs a whole segment for each rank", "ring"));
}

/// MVAPICH2's MPIR_Allreduce_pt2pt_reduce_scatter_allgather_MV2. The library selects the algorithm
/// for each of the two steps. The last block takes the remaining elements.
void reduce_scatter_allgather(Comm& comm, const Call& call) {
  const std::size_t element = call.element_bytes();
  Blocks blocks = Blocks::equal(call.in.size() / element / comm.size() * element);
  std::vector<Extent> extents;
  if (blocks[comm.size() - 1].end() < call.in.size()) {
    for (int rank = 0; rank < comm.size(); ++rank) extents.push_back(blocks[rank]);
    extents.back().bytes = call.in.size() - extents.back().offset;
    blocks = Blocks::varying(extents);
  }
  const Extent own = blocks[comm.rank()];
  const Scratch aside = comm.scratch(in_place(call) ? own.bytes : 0, call);
  const Bytes reduced = in_place(call) ? Bytes(aside) : own.of(call.out);
  comm.run(Call::reduce_scatter(call.in, blocks, reduced, call.type, call.reduction));
  comm.run(Call::allgather(reduced, call.out, blocks));
}

}  // namespace

void add_allreduces(Registry& registry) {
  constexpr Collective allreduce = Collective::allreduce;
  registry.add({allreduce, "basic_linear", "Linear reduce, then linear bcast", basic_linear});
  registry.add(
      {allreduce, "nonoverlapping", "The library's reduce, then its bcast", nonoverlapping});
  registry.add({allreduce,
                "recursive_doubling",
                "Swaps whole vectors at distance 1, 2, 4, ...",
                either<recursive_doubling, mpich_recursive_doubling>,
                {or_mpich}});
  registry.add({allreduce,
                "ring",
                "Blocks go round a ring to be reduced, then to be copied",
                either<ring, mvapich_ring>,
                {or_mvapich},
                unless_block_each});
  registry.add({allreduce,
                "segmented_ring",
                "A ring that reduces a segment of each block at a time",
                segmented_ring,
                {segsize},
                unless_segment_each});
  registry.add({allreduce,
                "rabenseifner",
                "Recursive halving, then recursive doubling",
                rabenseifner,
                {or_mpich},
                unless_splittable});
  registry.add({allreduce,
                "reduce_scatter_allgather",
                "MVAPICH2's: the library's reduce_scatter, then its allgather",
                reduce_scatter_allgather,
                {},
                [](const Shape& shape, const Arguments&) {
                  return unless_element_each(shape, shape.ranks, "rabenseifner:variant=mpich");
                }});
}

}  // namespace shmsim::collectives
