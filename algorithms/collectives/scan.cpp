// Prefix reductions: scan includes a rank's own vector, and exscan does not.
#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/hypercube.hpp"

namespace shmsim::collectives {
namespace {

/// Each rank extends the prefix of the one before it: P - 1 steps of n.
void linear(Comm& comm, const Call& call) {
  const int rank = comm.rank();
  comm.copy(call.out, call.in);
  if (rank > 0) {
    const Scratch prefix = comm.scratch(call.in.size(), call);
    comm.recv(prefix, rank - 1);
    comm.combine(call.out, prefix, call.out, call);
  }
  if (rank + 1 < comm.size()) comm.send(call.out, rank + 1);
}

/// Each rank receives its result, and passes it on with its own vector added: P - 1 steps of n.
void exclusive_linear(Comm& comm, const Call& call) {
  const int rank = comm.rank();
  const int last = comm.size() - 1;
  if (last == 0) return;
  if (rank == 0) return comm.send(call.in, 1);
  if (rank == last) {
    comm.recv(call.out, rank - 1);
    return;
  }
  const Scratch next = comm.scratch(call.in.size(), call);
  comm.copy(next, call.in);
  comm.recv(call.out, rank - 1);
  comm.combine(next, call.out, next, call);
  comm.send(next, rank + 1);
}

/// Ranks swap the totals of ever larger groups, and a lower group's total joins the prefix: log P
/// exchanges of n, rounded up.
void recursive_doubling(Comm& comm, const Call& call) {
  const Scratch own = comm.scratch(call.in.size(), call);
  const Scratch arrived = comm.scratch(call.in.size(), call);
  Partial total(comm, call, own, arrived);
  bool has_prefix = call.collective == Collective::scan;
  if (has_prefix) comm.copy(call.out, call.in);
  comm.copy(own, has_prefix ? ConstBytes(call.out) : call.in);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    const int peer = comm.rank() ^ distance;
    if (peer >= comm.size()) continue;
    total.trade(total.whole(), total.whole(), peer);
    if (peer > comm.rank()) continue;
    if (std::exchange(has_prefix, true)) {
      comm.combine(call.out, arrived, call.out, call);
    } else {
      comm.copy(call.out, arrived);
    }
  }
}

/// MPICH's scan_intra_smp runs its steps between nodes even on one node. The node's total goes to
/// rank 0, which scans it alone, and then broadcasts that there is nothing to add.
void mpich_recursive_doubling(Comm& comm, const Call& call) {
  const int last = comm.size() - 1;
  if (last == 0) return recursive_doubling(comm, call);
  const Cycles nested_call = comm.library().messaging().overheads.collective;
  comm.transport().charge(nested_call);
  recursive_doubling(comm, call);
  if (comm.rank() == last) comm.send(call.out, 0);
  if (comm.rank() == 0) {
    const Scratch total = comm.scratch(call.in.size(), call);
    const Scratch prefix = comm.scratch(call.in.size(), call);
    const Scratch partial = comm.scratch(call.in.size(), call);
    comm.recv(total, last);
    comm.transport().charge(nested_call);
    comm.copy(prefix, total);
    comm.copy(partial, total);
  }
  std::int32_t nothing_to_add = 1;
  comm.run(Call::bcast(writable_bytes_of(nothing_to_add), Type::int32, 0));
}

}  // namespace

void add_scans(Registry& registry) {
  constexpr Collective scan = Collective::scan;
  registry.add({scan, "linear", "Each rank extends the prefix of the one before", linear});
  registry.add({scan,
                "recursive_doubling",
                "Swaps totals at distance 1, 2, 4, ...",
                either<recursive_doubling, mpich_recursive_doubling>,
                {or_mpich}});

  constexpr Collective exscan = Collective::exscan;
  registry.add({exscan, "linear", "Each rank extends the prefix for the next", exclusive_linear});
  registry.add(
      {exscan, "recursive_doubling", "Swaps totals at distance 1, 2, 4, ...", recursive_doubling});
}

}  // namespace shmsim::collectives
