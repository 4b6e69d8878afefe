// Broadcasts.
#include <utility>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

/// How a rank sends to its children. With `together` and CMA, they all copy from it at once.
enum class Sends : std::uint8_t { together, one_by_one };

/// Passes `data` down any tree, segment by segment. The receive of the next segment is posted
/// before the present one is awaited.
void send_down(Comm& comm, const Tree& tree, Bytes data, const Pieces& segments, Sends sends) {
  const auto post = [&](int segment) {
    if (tree.is_root() || segment >= segments.count()) return Request{};
    return comm.irecv(segments[segment].of(data), tree.parent);
  };
  Request next = post(0);
  Requests sending;
  for (int segment = 0; segment < segments.count(); ++segment) {
    Request arriving = std::exchange(next, post(segment + 1));
    comm.wait(arriving);
    for (const int child : tree.children) {
      if (sends == Sends::together) {
        sending.push_back(comm.isend(segments[segment].of(data), child));
      } else {
        comm.send(segments[segment].of(data), child);
      }
    }
    comm.wait_all(sending);
  }
}

void send_down(Comm& comm, const Tree& tree, const Call& call, std::size_t segment_bytes,
               Sends sends = Sends::together) {
  send_down(comm, tree, call.out,
            Pieces::segments(call.out.size(), call.element_bytes(), segment_bytes), sends);
}

// With s segments, a tree of depth d takes d + s - 1 steps, and a rank sends n to each child.

void chain(Comm& comm, const Call& call, const Arguments& arguments) {
  const Tree tree = Tree::chain(rooted(comm, call.root), arguments.integer(fanout));
  send_down(comm, tree, call, arguments[segsize]);
}

void pipeline(Comm& comm, const Call& call, const Arguments& arguments) {
  send_down(comm, Tree::chain(rooted(comm, call.root), 1), call, arguments[segsize]);
}

void binary_tree(Comm& comm, const Call& call, const Arguments& arguments) {
  send_down(comm, Tree::binary(rooted(comm, call.root)), call, arguments[segsize]);
}

/// MPICH's bcast_intra_binomial uses the k-nomial tree of radix 2, and blocking sends.
void binomial(Comm& comm, const Call& call, const Arguments& arguments) {
  const Rooted at = rooted(comm, call.root);
  if (as_open_mpi(arguments)) {
    send_down(comm, Tree::binomial(at), call, arguments[segsize]);
  } else {
    send_down(comm, Tree::knomial(at, 2), call, arguments[segsize], Sends::one_by_one);
  }
}

void knomial(Comm& comm, const Call& call, const Arguments& arguments) {
  const Tree tree = Tree::knomial(rooted(comm, call.root), arguments.integer(radix));
  send_down(comm, tree, call, arguments[segsize]);
}

/// Pjesivac-Grbovic et al., "Performance Analysis of MPI Collective Operations", 2005. Each half of
/// the data goes down one half of a binary tree, then neighbours swap: log P + 1 steps of n / 2.
/// Neither half is empty or shorter than a segment.
void split_binary_tree(Comm& comm, const Call& call, const Arguments& arguments) {
  const Rooted at = rooted(comm, call.root);
  const Tree tree = Tree::binary(at);
  const std::size_t element = call.element_bytes();
  const std::size_t asked = arguments[segsize];
  const std::size_t segment_bytes = asked == 0 ? 0 : std::max(element, asked - asked % element);
  const auto half = [&](int side) {
    return Pieces::even(call.out.size(), element, 2)[side].of(call.out);
  };
  const auto segments = [&](int side) {
    return Pieces::segments(half(side).size(), element, segment_bytes);
  };

  const int last = at.size - 1;
  if (tree.is_root()) {
    for (int segment = 0; segment < segments(0).count(); ++segment) {
      for (int side = 0; side < std::ssize(tree.children); ++side) {
        if (segment >= segments(side).count()) continue;
        comm.send(segments(side)[segment].of(half(side)), tree.children[side]);
      }
    }
    if (last % 2 == 1) comm.send(half(1), at.absolute(last));
    return;
  }
  const int side = (at.relative() + 1) % 2;
  send_down(comm, tree, half(side), segments(side), Sends::one_by_one);
  const int mate = side == 0 ? ahead(comm, 1) : behind(comm, 1);
  if (mate == call.root) {
    comm.recv(half(1), mate);
  } else {
    comm.sendrecv(half(side), mate, half(1 - side), mate);
  }
}

MaybeRefusal unless_halves_hold_a_segment(const Shape& shape, const Arguments& arguments) {
  const std::size_t shorter_half = shape.elements() / 2 * size_of(shape.type);
  return unless(shorter_half > 0 && shorter_half >= arguments[segsize],
                "needs two halves of at least a segment each", "chain:fanout=1:segsize");
}

// Barnett et al., "Interprocessor Collective Communication Library", 1994: scatter, then allgather.
// A rank moves about 2 n whatever P is.

/// Scatters down a binomial tree, in log P steps. MPICH splits the data at any byte, and Open MPI
/// only between elements.
Pieces scatter_pieces(Comm& comm, const Call& call, const Arguments& arguments) {
  const Rooted at = rooted(comm, call.root);
  const Tree tree = Tree::knomial(at, 2);
  const Pieces pieces =
      Pieces::greedy(call.out.size(), as_open_mpi(arguments) ? call.element_bytes() : 1, at.size);
  const auto below = [&](int rank) {
    return joined(pieces, binomial_subtree(at, rank)).of(call.out);
  };
  if (!tree.is_root() && !below(at.rank).empty()) comm.recv(below(at.rank), tree.parent);
  for (const int child : tree.children) {
    if (!below(child).empty()) comm.send(below(child), child);
  }
  return pieces;
}

void scatter_allgather(Comm& comm, const Call& call, const Arguments& arguments) {
  const Pieces pieces = scatter_pieces(comm, call, arguments);
  doubling_allgather(comm, rooted(comm, call.root), call.out, pieces);
}

void scatter_allgather_ring(Comm& comm, const Call& call, const Arguments& arguments) {
  const Pieces pieces = scatter_pieces(comm, call, arguments);
  ring_allgather(comm, rooted(comm, call.root).relative(),
                 [&](int piece) { return pieces[piece].of(call.out); });
}

MaybeRefusal unless_worth_scattering(const Shape& shape, const Arguments& arguments) {
  return as_open_mpi(arguments) ? unless_element_each(shape, shape.ranks, "basic_linear")
                                : MaybeRefusal();
}

}  // namespace

/// The root starts all P - 1 sends of n, then waits for them.
void linear_bcast(Comm& comm, const Call& call) {
  send_down(comm, Tree::flat(rooted(comm, call.root)), call, 0);
}

void add_bcasts(Registry& registry) {
  constexpr Collective bcast = Collective::bcast;
  registry.add({bcast, "basic_linear", "The root sends to all at once", linear_bcast});
  registry.add({bcast, "chain", "Down several chains", chain, {segsize, fanout}});
  registry.add({bcast, "pipeline", "Down one chain", pipeline, {segsize}});
  registry.add({bcast,
                "split_binary_tree",
                "A half down each side of a binary tree, then a swap",
                split_binary_tree,
                {segsize},
                unless_halves_hold_a_segment});
  registry.add({bcast, "binary_tree", "Down a binary tree", binary_tree, {segsize}});
  registry.add({bcast, "binomial", "Down a binomial tree", binomial, {segsize, or_mpich}});
  registry.add({bcast, "knomial", "Down a k-nomial tree", knomial, {segsize, radix}});
  registry.add({bcast,
                "scatter_allgather",
                "Binomial scatter, then recursive doubling",
                scatter_allgather,
                {or_mpich},
                unless_worth_scattering});
  registry.add({bcast,
                "scatter_allgather_ring",
                "Binomial scatter, then a ring",
                scatter_allgather_ring,
                {or_mpich},
                unless_worth_scattering});
}

}  // namespace shmsim::collectives
