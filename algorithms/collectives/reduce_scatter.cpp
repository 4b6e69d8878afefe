// Reductions in which each rank gets one block. Here n is the whole vector, and blocks may vary.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

/// Cuts the vector into one piece for each corner: the blocks of the ranks that it represents.
struct CornerBlocks {
  RankBlocks blocks;
  const Cube& cube;

  std::size_t offset(int corner) const { return blocks.offset(cube.first_rank(corner)); }
};

/// The two whole vectors that the halving and doubling algorithms work in.
class Workspace {
 public:
  Workspace(Comm& comm, const Call& call, Partial::Result result)
      : own_(comm.scratch(call.in.size(), call)),
        arrived_(comm.scratch(call.in.size(), call)),
        partial_(comm, call, own_, arrived_, result) {}

  Partial& partial() { return partial_; }

 private:
  Scratch own_;
  Scratch arrived_;
  Partial partial_;
};

/// The library's reduce to rank 0, then a linear scatter.
void non_overlapping(Comm& comm, const Call& call) {
  const Scratch whole = comm.scratch(comm.rank() == 0 ? call.in.size() : 0, call);
  comm.run(Call::reduce(call.in, whole, call.type, call.reduction, 0));
  linear_scatter(comm, Call::scatter(whole, call.in_blocks, call.out, 0));
}

/// Thakur, Rabenseifner and Gropp, 2005: the distance halves with the vector, so each rank is left
/// with its own block. log P steps of n / 2, n / 4, ... The operation is commutative.
void recursive_halving(Comm& comm, const Call& call) {
  Workspace workspace(comm, call, Partial::Result::stays);
  Partial& partial = workspace.partial();
  const Cube cube(comm, Cube::Stays::odd);
  const CornerBlocks pieces{{call.in_blocks, comm.size()}, cube};
  comm.copy(partial.own(), call.in);
  cube.fold(partial);
  if (!cube.holds_me()) {
    if (!call.out.empty()) comm.recv(call.out, cube.mate());
    return;
  }
  for (int distance = cube.size() / 2; distance > 0; distance /= 2) {
    const int peer = cube.peer(distance);
    const Extent kept = joined(pieces, group_of(cube.corner(), distance, cube.size()));
    const Extent given = joined(pieces, group_of(cube.corner() ^ distance, distance, cube.size()));
    Request receiving = kept.bytes > 0 ? comm.irecv(kept.of(partial.arrived()), peer) : Request{};
    if (given.bytes > 0) comm.send(given.of(partial.own()), peer);
    comm.wait(receiving);
    partial.absorb(kept, peer);
  }
  comm.copy(call.out, call.in_blocks[comm.rank()].of(partial.own()));
  if (cube.paired() && call.in_blocks[cube.mate()].bytes > 0) {
    comm.send(call.in_blocks[cube.mate()].of(partial.own()), cube.mate());
  }
}

/// P - 1 steps of one block. The operation is commutative.
void ring(Comm& comm, const Call& call) {
  std::size_t largest = 0;
  for (int rank = 0; rank < comm.size(); ++rank) {
    largest = std::max(largest, call.in_blocks[rank].bytes);
  }
  const Scratch sum = comm.scratch(call.in.size(), call);
  const auto block = [&](int rank) { return call.in_blocks[rank].of(Bytes(sum)); };
  Inboxes inboxes(comm, call, largest, comm.size() - 1);
  comm.copy(sum, call.in);
  ring_reduce_scatter(comm, call, inboxes, behind(comm, 1), block);
  comm.copy(call.out, block(comm.rank()));
}

/// Traeff, "An Improved Algorithm for (Non-commutative) Reduce-Scatter with an Application", 2005.
/// The distance doubles, which keeps operands in order but leaves each corner with the blocks of
/// the bit-reversed corner. log P steps of n / 2, n / 4, ..., and one more to send the blocks to
/// their owners.
void butterfly(Comm& comm, const Call& call) {
  Workspace workspace(comm, call, Partial::Result::moves);
  Partial& partial = workspace.partial();
  const Cube cube(comm, Cube::Stays::odd);
  const int image = cube.mirrored(cube.corner());
  const int peer = cube.rank_at(image);
  comm.copy(partial.own(), call.in);
  cube.fold(partial);
  if (!cube.holds_me()) {
    comm.recv(call.out, peer);
    return;
  }
  halve(cube, CornerBlocks{{call.in_blocks, comm.size()}, cube}, partial);
  const auto block = [&](int rank) { return call.in_blocks[rank].of(partial.own()); };
  if (const int folded = cube.first_rank(image); folded != peer) comm.send(block(folded), folded);
  if (peer == comm.rank()) {
    comm.copy(call.out, block(peer));
  } else {
    comm.sendrecv(block(peer), peer, call.out, peer);
  }
}

/// MPICH's reduce_scatter_intra_noncommutative: the butterfly, but the blocks are first put in
/// bit-reversed order, so no final exchange is needed. Blocks must be equal, and P a power of two.
void noncommutative(Comm& comm, const Call& call) {
  Workspace workspace(comm, call, Partial::Result::moves);
  Partial& partial = workspace.partial();
  const Cube cube(comm, Cube::Stays::odd);
  const auto place_of = [&](int rank) {
    return call.in_blocks[cube.mirrored(rank)].of(partial.own());
  };
  for (int rank = 0; rank < comm.size(); ++rank) comm.copy(place_of(rank), call.in_block(rank));
  halve(cube, RankBlocks{call.in_blocks, comm.size()}, partial);
  comm.copy(call.out, place_of(comm.rank()));
}

MaybeRefusal unless_regular(const Shape& shape, const Arguments& /*arguments*/) {
  return first_of(unless_power_of_two(shape, "recursive_doubling"),
                  unless_blocks_equal(shape, "recursive_doubling"));
}

/// MPICH's reduce_scatter_intra_recursive_doubling: groups exchange everything but their own
/// blocks, in log P steps of nearly n. The data before and after those blocks is packed here, where
/// MPI would use a derived datatype.
void recursive_doubling(Comm& comm, const Call& call) {
  const RankBlocks blocks{call.in_blocks, comm.size()};
  const Scratch sum = comm.scratch(call.in.size(), call);
  const Scratch outgoing = comm.scratch(call.in.size(), call);
  const Scratch incoming = comm.scratch(call.in.size(), call);
  comm.copy(sum, call.in);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    const RankRange others = group_of(comm.rank() ^ distance, distance, comm.size());
    if (others.size() == 0) continue;
    const Extent ours = joined(blocks, group_of(comm.rank(), distance, comm.size()));
    const Extent theirs = joined(blocks, others);
    comm.copy(outgoing, sum.first(ours.offset));
    comm.copy(outgoing.subspan(ours.offset), sum.subspan(ours.end()));
    const Bytes arrived = incoming.first(sum.size() - theirs.bytes);
    swap_with_group(comm, rooted(comm, 0), distance, outgoing.first(sum.size() - ours.bytes),
                    arrived);

    const auto absorb = [&](Bytes mine, Bytes other) {
      const bool from_lower = others.first < comm.rank();
      comm.combine(mine, from_lower ? other : mine, from_lower ? mine : other, call);
    };
    absorb(sum.first(theirs.offset), arrived.first(theirs.offset));
    absorb(sum.subspan(theirs.end()), arrived.subspan(theirs.offset));
  }
  comm.copy(call.out, call.in_blocks[comm.rank()].of(Bytes(sum)));
}

/// MPICH's reduce_scatter_intra_pairwise: each block goes straight to its owner. P - 1 steps of one
/// block. The operation is commutative.
void pairwise(Comm& comm, const Call& call) {
  const Scratch aside = comm.scratch(in_place(call) ? call.out.size() : 0, call);
  const Scratch arrived = comm.scratch(call.out.size(), call);
  const Bytes sum = in_place(call) ? aside : call.out;
  comm.copy(sum, call.in_block(comm.rank()));
  for (int step = 1; step < comm.size(); ++step) {
    comm.sendrecv(call.in_block(ahead(comm, step)), ahead(comm, step), arrived, behind(comm, step));
    comm.combine(sum, arrived, sum, call);
  }
  comm.copy(call.out, sum);
}

/// The library's reduce to rank 0, then its scatter.
void reduce_then_scatter(Comm& comm, const Call& call) {
  const Scratch whole = comm.scratch(comm.rank() == 0 ? call.in.size() : 0, call);
  comm.run(Call::reduce(call.in, whole, call.type, call.reduction, 0));
  comm.run(Call::scatter(whole, call.in_blocks, call.out, 0));
}

/// If P is a power of two, equal blocks can be bit-reversed first, which saves the last exchange.
void block_butterfly(Comm& comm, const Call& call) {
  if (power_of_two_in(comm.size()) == comm.size()) return noncommutative(comm, call);
  butterfly(comm, call);
}

/// Adds the algorithms that reduce_scatter and reduce_scatter_block share. `in_order` is the
/// fall-back for operations that do not commute.
void add_shared_by_both_forms(Registry& registry, Collective collective,
                              std::string_view in_order) {
  const auto any_order = falls_back_to(in_order, unless_commutative);
  const bool is_block_form = collective == Collective::reduce_scatter_block;
  registry.add({collective,
                "recursive_halving",
                "Swaps half of what is left, farthest peer first",
                recursive_halving,
                {},
                any_order});
  registry.add(
      {collective, "ring", "Each block goes round a ring to its owner", ring, {}, any_order});
  registry.add({collective, "butterfly", "Swaps half of what is left, nearest peer first",
                is_block_form ? block_butterfly : butterfly});
  registry.add({collective,
                "pairwise",
                "MPICH's: each block goes straight to its owner",
                pairwise,
                {},
                any_order});
  registry.add({collective,
                "noncommutative",
                "MPICH's: a butterfly on mirrored blocks",
                noncommutative,
                {},
                unless_regular});
  registry.add(
      {collective, "recursive_doubling", "Swaps all that others still need", recursive_doubling});
}

}  // namespace

void add_reduce_scatters(Registry& registry) {
  registry.add({Collective::reduce_scatter, "non-overlapping",
                "The library's reduce, then a linear scatter", non_overlapping});
  add_shared_by_both_forms(registry, Collective::reduce_scatter, "non-overlapping");
  registry.add({Collective::reduce_scatter_block, "basic_linear",
                "The library's reduce, then its scatter", reduce_then_scatter});
  add_shared_by_both_forms(registry, Collective::reduce_scatter_block, "basic_linear");
}

}  // namespace shmsim::collectives
