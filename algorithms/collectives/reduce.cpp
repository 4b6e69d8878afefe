// Reductions to one rank.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

constexpr Parameter max_requests{
    "max_requests", "Segments that a leaf may send ahead of its parent; 0 for all", "0"};

/// The call's output at its root, and a temporary buffer elsewhere.
class Accumulator {
 public:
  Accumulator(Comm& comm, const Call& call)
      : temporary_(comm.scratch(comm.rank() == call.root ? 0 : call.in.size(), call)),
        bytes_(comm.rank() == call.root ? call.out : temporary_) {}

  Bytes bytes() const { return bytes_; }

 private:
  Scratch temporary_;
  Bytes bytes_;
};

/// Sends the result from the top of the tree to the call's root. The two differ if the operands
/// have to stay in rank order.
void hand_to_root(Comm& comm, const Call& call, int top, ConstBytes result) {
  if (top == call.root) return;
  if (comm.rank() == top) comm.send(result, call.root);
  if (comm.rank() == call.root) comm.recv(call.out, top);
}

void send_from_leaf(Comm& comm, int parent, ConstBytes data, const Pieces& segments, int window) {
  if (window == 0 || segments.count() <= window) {
    for (int segment = 0; segment < segments.count(); ++segment) {
      comm.send(segments[segment].of(data), parent);
    }
    return;
  }
  Requests sending(window);
  for (int segment = 0; segment < segments.count(); ++segment) {
    Request& oldest = sending[segment % window];
    comm.wait(oldest);
    oldest = comm.issend(segments[segment].of(data), parent);
  }
  comm.wait_all(sending);
}

/// Receives each segment from each child in turn, with the next receive already posted. A segment
/// goes to the parent once the last child's data is combined. A child's data is the left operand.
void combine_children(Comm& comm, const Call& call, const Tree& tree, const Pieces& segments,
                      Bytes sum) {
  const int children = static_cast<int>(tree.children.size());
  const int receives = segments.count() * children;
  // The first child's data can land in the sum itself, which saves copying our own there.
  const bool direct = call.reduction.commutative() && sum.data() != call.in.data();
  if (!direct) comm.copy(sum, call.in);
  Inboxes inboxes(comm, call, segments[0].bytes, receives);
  const auto lands_in_sum = [&](int turn) { return direct && turn % children == 0; };

  for (int next = 0; next <= receives; ++next) {
    if (next < receives) {
      const Extent part = segments[next / children];
      inboxes.post(next, lands_in_sum(next) ? part.of(sum) : inboxes.buffer(next, part.bytes),
                   tree.children[next % children]);
    }
    if (next == 0) continue;
    const int turn = next - 1;
    const Extent part = segments[turn / children];
    inboxes.wait(turn);
    comm.combine(part.of(sum),
                 lands_in_sum(turn) ? part.of(call.in) : inboxes.buffer(turn, part.bytes),
                 part.of(sum), call);
    if (next % children == 0 && !tree.is_root()) comm.send(part.of(sum), tree.parent);
  }
}

/// Reduces up any tree, whose top rank is `top`. With s segments, a tree of depth d takes d + s - 1
/// steps, and a rank receives and combines n from each child.
void send_up(Comm& comm, const Tree& tree, int top, const Call& call, const Arguments& arguments) {
  const Pieces segments =
      Pieces::segments(call.in.size(), call.element_bytes(), arguments[segsize]);
  const bool has_result = tree.is_root() && top == call.root;
  const Scratch temporary = comm.scratch(has_result || tree.is_leaf() ? 0 : call.in.size(), call);
  if (comm.size() == 1) {
    comm.copy(call.out, call.in);
  } else if (tree.is_leaf()) {
    send_from_leaf(comm, tree.parent, call.in, segments, arguments.integer(max_requests));
  } else {
    combine_children(comm, call, tree, segments, has_result ? call.out : temporary);
  }
  hand_to_root(comm, call, top, temporary);
}

void chain(Comm& comm, const Call& call, const Arguments& arguments) {
  const Tree tree = Tree::chain(rooted(comm, call.root), arguments.integer(fanout));
  send_up(comm, tree, call.root, call, arguments);
}

void pipeline(Comm& comm, const Call& call, const Arguments& arguments) {
  send_up(comm, Tree::chain(rooted(comm, call.root), 1), call.root, call, arguments);
}

void binary(Comm& comm, const Call& call, const Arguments& arguments) {
  send_up(comm, Tree::binary(rooted(comm, call.root)), call.root, call, arguments);
}

void binomial(Comm& comm, const Call& call, const Arguments& arguments) {
  send_up(comm, Tree::in_order_binomial(rooted(comm, call.root)), call.root, call, arguments);
}

void in_order_binary(Comm& comm, const Call& call, const Arguments& arguments) {
  send_up(comm, Tree::in_order_binary(comm.rank(), comm.size()), comm.size() - 1, call, arguments);
}

MaybeRefusal unless_any_order(const Shape& shape, const Arguments& /*arguments*/) {
  return unless_commutative(shape, "in-order_binary:segsize:max_requests");
}

/// MPICH's reduce_intra_binomial: the same tree, but every rank copies its vector first, and one
/// receive is posted at a time. Rooted at rank 0, the tree keeps operands in order.
void mpich_binomial(Comm& comm, const Call& call) {
  const int top = call.reduction.commutative() ? call.root : 0;
  const Tree tree = Tree::in_order_binomial(rooted(comm, top));
  const Scratch arrived = comm.scratch(call.in.size(), call);
  const Accumulator accumulator(comm, call);
  const Bytes sum = accumulator.bytes();
  comm.copy(sum, call.in);
  for (const int child : tree.children) {
    comm.recv(arrived, child);
    comm.combine(sum, sum, arrived, call);
  }
  if (!tree.is_root()) comm.send(sum, tree.parent);
  hand_to_root(comm, call, top, sum);
}

/// MVAPICH2's MPIR_Reduce_knomial_MV2 posts a receive for every child at once, and combines each as
/// it completes. It takes log P steps, to base `radix`. The operation must be commutative.
void knomial(Comm& comm, const Call& call, const Arguments& arguments) {
  const Tree tree = Tree::knomial(rooted(comm, call.root), arguments.integer(radix));
  const std::size_t children = tree.children.size();
  const Accumulator accumulator(comm, call);
  const Bytes sum = accumulator.bytes();
  comm.copy(sum, call.in);
  const Scratch arrived = comm.scratch(children * sum.size(), call);
  const auto buffer = [&](std::size_t turn) {
    return arrived.subspan(turn * sum.size(), sum.size());
  };
  Requests receiving;
  for (std::size_t turn = 0; turn < children; ++turn) {
    receiving.push_back(comm.irecv(buffer(turn), tree.children[children - 1 - turn]));
  }
  for (std::size_t done = 0; done < children; ++done) {
    comm.combine(sum, buffer(comm.wait_any({receiving.data(), children})), sum, call);
  }
  if (!tree.is_root()) comm.send(sum, tree.parent);
}

/// Gathers the pieces at the root, by the halving steps in reverse. A root outside the hypercube
/// takes the place of corner 0.
void gather_shares(Comm& comm, int root, const Cube& cube, const Cutting auto& cut, Bytes sum) {
  const int root_corner = cube.holds(root) ? cube.corner_of(root) : 0;
  const auto rank_at = [&](int corner) {
    return corner == root_corner ? root : cube.rank_at(corner);
  };
  if (!cube.holds(root)) {
    const Bytes first_piece = joined(cut, {0, 1}).of(sum);
    if (comm.rank() == 0) comm.send(first_piece, root);
    if (comm.rank() == root) comm.recv(first_piece, 0);
  }
  const int corner = comm.rank() == root ? root_corner : cube.corner();
  if (rank_at(corner) != comm.rank()) return;
  for (int distance = cube.size() / 2; distance > 0; distance /= 2) {
    const int peer = corner ^ distance;
    if (((corner ^ root_corner) & distance) != 0) {
      comm.send(share(cube, cut, corner, distance).of(sum), rank_at(peer));
      return;
    }
    comm.recv(share(cube, cut, peer, distance).of(sum), rank_at(peer));
  }
}

/// Rabenseifner, "Optimization of Collective Reduction Operations", 2004: reduce-scatter by
/// halving, then a binomial gather. 2 log P steps; the root receives 2 n and combines n. The
/// operation is commutative, and there is an element for each corner.
void rabenseifner(Comm& comm, const Call& call, const Arguments& arguments) {
  const Scratch arrived = comm.scratch(call.in.size(), call);
  const Accumulator accumulator(comm, call);
  Partial partial(comm, call, accumulator.bytes(), arrived);
  comm.copy(partial.own(), call.in);
  const Cube cube(comm, Cube::Stays::even);
  fold_and_halve(cube, call, partial, as_open_mpi(arguments), [&](const Cutting auto& cut) {
    gather_shares(comm, call.root, cube, cut, partial.own());
  });
}

MaybeRefusal unless_splittable(const Shape& shape, const Arguments& arguments) {
  const bool open_mpi = as_open_mpi(arguments);
  return unless_halvable(shape, open_mpi, open_mpi ? "linear" : "binomial:variant");
}

}  // namespace

/// The root receives and combines n from each rank, from the last down to the first.
void linear_reduce(Comm& comm, const Call& call) {
  if (comm.rank() != call.root) {
    comm.send(call.in, call.root);
    return;
  }
  const Scratch aside = comm.scratch(in_place(call) ? call.in.size() : 0, call);
  const Scratch arrived = comm.scratch(call.in.size(), call);
  const Bytes sum = in_place(call) ? aside : call.out;
  const auto vector_of = [&](int rank, Bytes buffer) -> ConstBytes {
    if (rank == call.root) return call.in;
    comm.recv(buffer, rank);
    return buffer;
  };
  comm.copy(sum, vector_of(comm.size() - 1, sum));
  for (int rank = comm.size() - 2; rank >= 0; --rank) {
    comm.combine(sum, vector_of(rank, arrived), sum, call);
  }
  comm.copy(call.out, sum);
}

void add_reduces(Registry& registry) {
  constexpr Collective reduce = Collective::reduce;
  registry.add({reduce, "linear", "The root receives from each rank in turn", linear_reduce});
  registry.add({reduce,
                "chain",
                "Up several chains",
                chain,
                {segsize, fanout, max_requests},
                unless_any_order});
  registry.add(
      {reduce, "pipeline", "Up one chain", pipeline, {segsize, max_requests}, unless_any_order});
  registry.add(
      {reduce, "binary", "Up a binary tree", binary, {segsize, max_requests}, unless_any_order});
  registry.add({reduce,
                "binomial",
                "Up a binomial tree",
                either<binomial, mpich_binomial>,
                {segsize, max_requests, or_mpich},
                [](const Shape& shape, const Arguments& arguments) {
                  return as_open_mpi(arguments) ? unless_any_order(shape, arguments)
                                                : MaybeRefusal();
                }});
  registry.add({reduce,
                "in-order_binary",
                "Up a binary tree that keeps operands in rank order",
                in_order_binary,
                {segsize, max_requests}});
  registry.add({reduce,
                "rabenseifner",
                "Recursive halving, then a binomial gather",
                rabenseifner,
                {or_mpich},
                unless_splittable});
  registry.add({reduce,
                "knomial",
                "MVAPICH2's: up a k-nomial tree, children in any order",
                knomial,
                {radix},
                falls_back_to("binomial:variant=mpich", unless_commutative)});
}

}  // namespace shmsim::collectives
