// Allgather algorithms. Every rank receives (P - 1) n. All of them accept blocks of varying size.
#include <vector>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

bool back_to_back(const Blocks& blocks, int ranks) {
  if (!blocks.vary()) return true;
  for (int rank = 0; rank < ranks; ++rank) {
    if (blocks[rank].offset != (rank == 0 ? 0 : blocks[rank - 1].end())) return false;
  }
  return true;
}

/// Wraps an algorithm that sends several blocks as one message. If a rank's blocks have gaps or are
/// out of order, it runs the algorithm in a temporary buffer. MPI would use a derived datatype.
template <void (*algorithm)(Comm&, const Call&)>
void packed(Comm& comm, const Call& call) {
  if (back_to_back(call.out_blocks, comm.size())) {
    algorithm(comm, call);
    return;
  }
  std::vector<Extent> extents;
  extents.reserve(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    append_extent(extents, call.out_blocks[rank].bytes);
  }
  const Scratch stage = comm.scratch(extents.back().end(), call);
  algorithm(comm, Call::allgather(call.in, stage, Blocks::varying(extents)));
  for (int rank = 0; rank < comm.size(); ++rank) {
    comm.copy(call.out_block(rank), extents[rank].of(Bytes(stage)));
  }
}

RankBlocks blocks_of(const Comm& comm, const Call& call) {
  return {call.out_blocks, comm.size()};
}

Bytes all_blocks(const Comm& comm, const Call& call) {
  return call.out.first(blocks_of(comm, call).offset(comm.size()));
}

void keep_own_block(Comm& comm, const Call& call) {
  comm.copy(call.out_block(comm.rank()), call.in);
}

/// A gather and then a bcast. The library selects the algorithm for each.
void linear(Comm& comm, const Call& call) {
  comm.run(Call::gather(call.in, call.out, call.out_blocks, 0));
  comm.run(Call::bcast(all_blocks(comm, call), call.type, 0));
}

/// Bruck et al., "Efficient Algorithms for All-to-All Communications in Multiport Message-Passing
/// Systems", 1997: log P steps, rounded up, of n, 2 n, 4 n, ... They fill `rotated` with all
/// blocks, starting from the rank's own.
void bruck_steps(Comm& comm, const Call& call, Bytes rotated) {
  const RankBlocks blocks = blocks_of(comm, call);
  const auto bytes_of_first = [&](int count) {
    const int end = comm.rank() + count;
    const std::size_t past_the_last = end > comm.size() ? blocks.offset(end - comm.size()) : 0;
    return joined(blocks, {comm.rank(), end}).bytes + past_the_last;
  };
  comm.copy(rotated, call.in);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    const int count = std::min(distance, comm.size() - distance);
    const std::size_t held = bytes_of_first(distance);
    comm.sendrecv(rotated.first(bytes_of_first(count)), behind(comm, distance),
                  rotated.subspan(held, bytes_of_first(distance + count) - held),
                  ahead(comm, distance));
  }
}

/// MPICH's allgather_intra_brucks works in a temporary buffer, and copies everything once.
void mpich_bruck(Comm& comm, const Call& call) {
  const Scratch rotated = comm.scratch(all_blocks(comm, call).size(), call);
  bruck_steps(comm, call, rotated);
  copy_unrotated(comm, call.out, rotated, call.out_blocks[comm.rank()].offset);
}

/// Open MPI works in the output buffer, and then rotates it with a temporary copy of the front.
void bruck(Comm& comm, const Call& call) {
  if (call.out_blocks.vary()) {
    mpich_bruck(comm, call);
    return;
  }
  const Bytes all = all_blocks(comm, call);
  bruck_steps(comm, call, all);
  const std::size_t lower = call.out_blocks[comm.rank()].offset;
  if (lower == 0) return;
  const Scratch front = comm.scratch(all.size() - lower, call);
  comm.copy(front, all.first(front.size()));
  // In strides, because the two sides of one copy must not overlap.
  for (std::size_t done = 0; done < lower; done += front.size()) {
    comm.copy(all.subspan(done),
              all.subspan(done + front.size(), std::min(front.size(), lower - done)));
  }
  comm.copy(all.subspan(lower), front);
}

/// log P exchanges of n, 2 n, 4 n, ... Only MPICH's family runs it on any number of ranks.
void recursive_doubling(Comm& comm, const Call& call) {
  keep_own_block(comm, call);
  doubling_allgather(comm, rooted(comm, 0), call.out, blocks_of(comm, call));
}

MaybeRefusal unless_doubling_fits(const Shape& shape, const Arguments& arguments) {
  return as_open_mpi(arguments) ? unless_power_of_two(shape, "bruck") : MaybeRefusal();
}

/// P - 1 steps of n.
void ring(Comm& comm, const Call& call) {
  keep_own_block(comm, call);
  ring_allgather(comm, comm.rank(), [&](int rank) { return call.out_block(rank); });
}

/// Chen et al., "Performance Evaluation of Allgather Algorithms on Terascale Linux Cluster with
/// Fast Ethernet", 2005: P / 2 exchanges, alternating between the two neighbours. The first forms
/// pairs of blocks, and each later one forwards the pair that arrived last. P must be even.
void neighbor(Comm& comm, const Call& call) {
  const int rank = comm.rank();
  const auto pair = [&](int pairs_away) {
    const int first = 2 * wrapped(rank / 2 + pairs_away, comm.size() / 2);
    return joined(blocks_of(comm, call), {first, first + 2}).of(call.out);
  };
  keep_own_block(comm, call);
  comm.sendrecv(call.out_block(rank), rank ^ 1, call.out_block(rank ^ 1), rank ^ 1);
  Bytes latest = pair(0);
  for (int step = 1; step < comm.size() / 2; ++step) {
    const int side = (rank + step) % 2 == 0 ? 1 : -1;
    const Bytes next = pair(side * ((step + 1) / 2));
    comm.sendrecv(std::exchange(latest, next), ahead(comm, side), next, ahead(comm, side));
  }
}

void two_proc(Comm& comm, const Call& call) {
  const int peer = 1 - comm.rank();
  if (comm.size() == 2) comm.sendrecv(call.in, peer, call.out_block(peer), peer);
  keep_own_block(comm, call);
}

/// Loch and Koslovski, "Sparbit: a New Logarithmic-Cost and Data Locality-Aware MPI Allgather
/// Algorithm", 2021: the distance halves while the blocks double, so that most data goes to near
/// ranks. log P steps, rounded up; each block is a message of its own.
void sparbit(Comm& comm, const Call& call) {
  keep_own_block(comm, call);
  Requests requests;
  for (int distance = power_of_two_in(comm.size() - 1); distance > 0; distance /= 2) {
    for (int back = distance; back < comm.size(); back += 2 * distance) {
      requests.push_back(
          comm.isend(call.out_block(behind(comm, back - distance)), ahead(comm, distance)));
      requests.push_back(comm.irecv(call.out_block(behind(comm, back)), behind(comm, distance)));
    }
    comm.wait_all(requests);
  }
}

}  // namespace

void add_allgathers(Registry& registry) {
  constexpr Collective allgather = Collective::allgather;
  registry.add({allgather, "linear", "The library's gather, then its bcast", packed<linear>});
  registry.add({allgather,
                "bruck",
                "Fetches from 1, 2, 4, ... ranks ahead, then rotates",
                either<packed<bruck>, packed<mpich_bruck>>,
                {or_mpich}});
  registry.add({allgather,
                "recursive_doubling",
                "Swaps all that it has at distance 1, 2, 4, ...",
                packed<recursive_doubling>,
                {or_mpich},
                unless_doubling_fits});
  registry.add({allgather, "ring", "Each block goes round a ring", ring});
  registry.add({allgather,
                "neighbor",
                "Swaps pairs of blocks with each neighbour in turn",
                packed<neighbor>,
                {},
                [](const Shape& shape, const Arguments&) {
                  return unless(shape.ranks % 2 == 0, "needs an even number of ranks", "ring");
                }});
  registry.add({allgather, "two_proc", "One exchange", two_proc, {}, unless_two_ranks});
  registry.add({allgather, "sparbit", "More and more blocks to nearer and nearer ranks", sparbit});
}

}  // namespace shmsim::collectives
