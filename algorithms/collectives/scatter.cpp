// Scatters.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/pieces.hpp"

namespace shmsim::collectives {
namespace {

constexpr Parameter max_requests{
    "max_requests", "Sends to ranks that are multiples of this are blocking; 0 or 1 for none", "0"};

/// The root sends each block in rank order, by `send(block, rank)`: P - 1 messages of n.
template <class Send>
void deal(Comm& comm, const Call& call, Send send) {
  if (comm.rank() != call.root) {
    if (!call.out.empty()) comm.recv(call.out, call.root);
    return;
  }
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == call.root) {
      comm.copy(call.out, call.in_block(rank));
    } else if (!call.in_block(rank).empty()) {
      send(call.in_block(rank), rank);
    }
  }
}

/// An occasional blocking send forces the library to make progress on the sends that it has
/// started.
void linear_nb(Comm& comm, const Call& call, const Arguments& arguments) {
  const int interval = arguments.integer(max_requests);
  Requests sending;
  deal(comm, call, [&](ConstBytes block, int rank) {
    if (interval > 1 && rank % interval == 0) {
      comm.send(block, rank);
    } else {
      sending.push_back(comm.isend(block, rank));
    }
  });
  comm.wait_all(sending);
}

/// Down a binomial tree, farthest child first: log P steps, in which the root sends P n / 2, P n /
/// 4, ... Blocks must be equal. Open MPI copies a rank's own block first, and MPICH last.
void binomial(Comm& comm, const Call& call, const Arguments& arguments) {
  const Rooted at = rooted(comm, call.root);
  const Tree tree = Tree::knomial(at, 2);
  if (at.relative() % 2 == 1) {
    comm.recv(call.out, tree.parent);
    return;
  }
  const std::size_t block = call.out.size();
  const bool staged = !tree.is_root() || call.root != 0;
  const Scratch stage =
      comm.scratch(staged ? binomial_subtree(at, at.rank).size() * block : 0, call);
  if (!tree.is_root()) {
    comm.recv(stage, tree.parent);
  } else if (staged) {
    copy_rotated(comm, stage, call.in.first(stage.size()), call.root * block);
  }
  const ConstBytes blocks = staged ? stage : call.in;
  const ConstBytes own = tree.is_root() ? call.in_block(call.root) : blocks.first(block);

  if (as_open_mpi(arguments)) comm.copy(call.out, own);
  for (const int child : tree.children) {
    const RankRange subtree = binomial_subtree(at, child);
    comm.send(blocks.subspan((subtree.first - at.relative()) * block, subtree.size() * block),
              child);
  }
  if (!as_open_mpi(arguments)) comm.copy(call.out, own);
}

}  // namespace

void linear_scatter(Comm& comm, const Call& call) {
  deal(comm, call, [&](ConstBytes block, int rank) { comm.send(block, rank); });
}

void add_scatters(Registry& registry) {
  constexpr Collective scatter = Collective::scatter;
  registry.add({scatter, "basic_linear", "The root sends to each rank in turn", linear_scatter});
  registry.add({scatter,
                "binomial",
                "Down a binomial tree",
                binomial,
                {or_mpich},
                falls_back_to("basic_linear", unless_blocks_equal)});
  registry.add({scatter, "linear_nb", "The root sends to all at once", linear_nb, {max_requests}});
}

}  // namespace shmsim::collectives
