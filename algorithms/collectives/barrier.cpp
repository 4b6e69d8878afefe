// Barriers. Every message is empty.
#include <ranges>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"
#include "shmsim/algorithms/collectives/ring.hpp"

namespace shmsim::collectives {
namespace {

/// Rank 0 receives from all in any order, then releases them in rank order: 2 (P - 1) messages.
void linear(Comm& comm, const Call& /*call*/) {
  if (comm.rank() > 0) {
    comm.send({}, 0);
    comm.recv({}, 0);
    return;
  }
  Requests arrivals;
  for (int rank = 1; rank < comm.size(); ++rank) arrivals.push_back(comm.irecv({}, any_source));
  comm.wait_all(arrivals);
  for (int rank = 1; rank < comm.size(); ++rank) comm.send({}, rank);
}

/// A token goes round twice, the second time by synchronous sends: 2 P steps.
void double_ring(Comm& comm, const Call& /*call*/) {
  if (comm.size() == 1) return;
  for (const auto send : {&Comm::send, &Comm::ssend}) {
    if (comm.rank() > 0) comm.recv({}, behind(comm, 1));
    (comm.*send)({}, ahead(comm, 1), Comm::collective_tag);
    if (comm.rank() == 0) comm.recv({}, behind(comm, 1));
  }
}

/// Brooks's butterfly: log P exchanges. Ranks beyond the largest power of two check in before the
/// exchanges, and are released after them. Open MPI releases them by a synchronous send.
void recursive_doubling(Comm& comm, const Call& /*call*/, const Arguments& arguments) {
  const int rank = comm.rank();
  const int cube = power_of_two_in(comm.size());
  if (rank >= cube) {
    comm.sendrecv({}, rank - cube, {}, rank - cube);
    return;
  }
  const int extra = rank + cube;
  if (extra < comm.size()) comm.recv({}, extra);
  for (int distance = 1; distance < cube; distance *= 2) {
    comm.sendrecv({}, rank ^ distance, {}, rank ^ distance);
  }
  if (extra >= comm.size()) return;
  if (as_open_mpi(arguments)) {
    comm.ssend({}, extra);
  } else {
    comm.send({}, extra);
  }
}

/// Hensgen, Finkel and Manber's dissemination: log P steps, rounded up. On two ranks it is the one
/// exchange of `two_proc`.
void bruck(Comm& comm, const Call& /*call*/) {
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    comm.sendrecv({}, ahead(comm, distance), {}, behind(comm, distance));
  }
}

/// Up a binomial tree and down again: 2 log P steps.
void tree(Comm& comm, const Call& /*call*/) {
  const Tree tree = Tree::in_order_binomial(rooted(comm, 0));
  for (const int child : tree.children) comm.recv({}, child);
  if (!tree.is_root()) {
    comm.send({}, tree.parent);
    comm.recv({}, tree.parent);
  }
  for (const int child : std::views::reverse(tree.children)) comm.send({}, child);
}

/// MPICH's barrier_intra_smp: a barrier within the node, and then a bcast. On several nodes, that
/// bcast would announce that the other nodes have arrived.
void smp(Comm& comm, const Call& call) {
  bruck(comm, call);
  std::byte token{};
  comm.run(Call::bcast(writable_bytes_of(token), Type::int8, 0));
}

}  // namespace

void add_barriers(Registry& registry) {
  constexpr Collective barrier = Collective::barrier;
  registry.add({barrier, "linear", "All report to rank 0, which releases each in turn", linear});
  registry.add({barrier, "double_ring", "A token goes twice round a ring", double_ring});
  registry.add({barrier,
                "recursive_doubling",
                "Exchanges at distance 1, 2, 4, ...",
                recursive_doubling,
                {or_mvapich}});
  registry.add({barrier, "bruck", "Dissemination: signals 1, 2, 4, ... ranks ahead", bruck});
  registry.add({barrier, "two_proc", "One exchange", bruck, {}, unless_two_ranks});
  registry.add({barrier, "tree", "Up a binomial tree and down again", tree});
  registry.add({barrier, "smp", "MPICH's: dissemination, then a bcast of one byte", smp});
}

}  // namespace shmsim::collectives
