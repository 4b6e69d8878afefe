// Gathers.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/pieces.hpp"

namespace shmsim::collectives {
namespace {

/// The root receives each block in rank order: P - 1 steps of n.
void basic_linear(Comm& comm, const Call& call) {
  if (comm.rank() != call.root) {
    if (!call.in.empty()) comm.send(call.in, call.root);
    return;
  }
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == call.root) {
      comm.copy(call.out_block(rank), call.in);
    } else if (!call.out_block(rank).empty()) {
      comm.recv(call.out_block(rank), rank);
    }
  }
}

/// The root tells each rank in turn to send, and waits for its first segment before it tells the
/// next, so that it is never flooded. The rest of a block, even if empty, is a second message.
void linear_sync(Comm& comm, const Call& call, const Arguments& arguments) {
  const auto head_of = [&](ConstBytes block) {
    return Pieces::segments(block.size(), 1, arguments[segsize])[0].bytes;
  };
  if (comm.rank() != call.root) {
    comm.recv({}, call.root);
    comm.send(call.in.first(head_of(call.in)), call.root);
    comm.send(call.in.subspan(head_of(call.in)), call.root);
    return;
  }
  Requests rests;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == call.root) continue;
    const Bytes block = call.out_block(rank);
    Request head = comm.irecv(block.first(head_of(block)), rank);
    comm.send({}, rank);
    rests.push_back(comm.irecv(block.subspan(head_of(block)), rank));
    comm.wait(head);
  }
  comm.copy(call.out_block(call.root), call.in);
  comm.wait_all(rests);
}

// Up a binomial tree: log P steps, in which the root receives n, 2 n, 4 n, ... Blocks are equal.

/// Collects the blocks of this rank's subtree at the start of `stage`, and passes them on.
void collect(Comm& comm, const Call& call, const Tree& tree, Bytes stage) {
  const Rooted at = rooted(comm, call.root);
  const auto below = [&](int rank) {
    const RankRange subtree = binomial_subtree(at, rank);
    return stage.subspan((subtree.first - at.relative()) * call.in.size(),
                         subtree.size() * call.in.size());
  };
  comm.copy(stage, call.in);
  for (const int child : tree.children) comm.recv(below(child), child);
  if (!tree.is_root()) comm.send(below(at.rank), tree.parent);
}

/// Every rank with an even relative rank allocates all P blocks, however few it collects.
void binomial(Comm& comm, const Call& call) {
  const Rooted at = rooted(comm, call.root);
  const Tree tree = Tree::in_order_binomial(at);
  if (at.relative() % 2 == 1) {
    comm.send(call.in, tree.parent);
  } else if (tree.is_root() && call.root == 0) {
    collect(comm, call, tree, call.out);
  } else {
    const Scratch stage = comm.scratch(at.size * call.in.size(), call);
    collect(comm, call, tree, stage);
    if (tree.is_root()) copy_unrotated(comm, call.out, stage, call.root * call.in.size());
  }
}

/// MPICH's gather_intra_binomial. The root receives directly into its output, except for a subtree
/// that wraps past the last rank. The other ranks allocate only the space that they need.
void mpich_binomial(Comm& comm, const Call& call) {
  constexpr std::size_t always_staged_below = 1024;  // MPIR_CVAR_GATHER_VSMALL_MSG_SIZE
  const Rooted at = rooted(comm, call.root);
  const Tree tree = Tree::in_order_binomial(at);
  const auto bytes_below = [&](int rank) {
    return binomial_subtree(at, rank).size() * call.in.size();
  };
  if (!tree.is_root()) {
    if (tree.is_leaf() && call.in.size() >= always_staged_below) {
      comm.send(call.in, tree.parent);
    } else {
      collect(comm, call, tree, comm.scratch(bytes_below(at.rank), call));
    }
    return;
  }
  comm.copy(call.out_block(call.root), call.in);
  for (const int child : tree.children) {
    const Bytes to_end =
        call.out.subspan(child * call.in.size(), (at.size - child) * call.in.size());
    if (bytes_below(child) <= to_end.size()) {
      comm.recv(to_end.first(bytes_below(child)), child);
      continue;
    }
    const Scratch stage = comm.scratch(bytes_below(child), call);
    comm.recv(stage, child);
    comm.copy(to_end, stage.first(to_end.size()));
    comm.copy(call.out, stage.subspan(to_end.size()));
  }
}

}  // namespace

void add_gathers(Registry& registry) {
  constexpr Collective gather = Collective::gather;
  registry.add({gather, "basic_linear", "The root receives from each rank in turn", basic_linear});
  registry.add({gather,
                "binomial",
                "Up a binomial tree",
                either<binomial, mpich_binomial>,
                {or_mpich},
                falls_back_to("basic_linear", unless_blocks_equal)});
  registry.add(
      {gather, "linear_sync", "The root tells each rank when to send", linear_sync, {segsize}});
}

}  // namespace shmsim::collectives
