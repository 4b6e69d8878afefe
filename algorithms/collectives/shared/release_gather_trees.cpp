#include "shmsim/algorithms/collectives/shared/release_gather_trees.hpp"

#include <algorithm>
#include <array>

#include "shmsim/algorithms/collectives/shared/groups.hpp"

namespace shmsim::collectives {
namespace {

/// MPICH (src/mpid/ch4/shm/src/topotree.c) divides the ranks at one level only: the widest at which
/// they differ.
Level widest_division(const Comm& comm) {
  for (const Level level : {Level::socket, Level::numa}) {
    for (int rank = 1; rank < comm.size(); ++rank) {
      if (comm.location(rank).part(level) != comm.location(0).part(level)) return level;
    }
  }
  return Level::l3;
}

/// A leader serves the other leaders first.
Tree divided_bcast_tree(const Comm& comm, Level level, int arity) {
  Tree tree =
      nested_tree(comm, 0, std::array{level}, [&](Rooted at) { return Tree::kary(at, arity); });
  const int own = comm.location(comm.rank()).part(level);
  // The children in other parts come first. Each kind keeps its order.
  auto next = tree.children.begin();
  for (auto child = next; child != tree.children.end(); ++child) {
    if (comm.location(*child).part(level) != own) std::rotate(next++, child, child + 1);
  }
  return tree;
}

/// A leader takes its own part first. The last children come first, since their subtrees are the
/// smallest.
Tree divided_reduce_tree(const Comm& comm, Level level, int arity) {
  return nested_tree(comm, 0, std::array{level}, [&](Rooted at) {
    Tree tree = Tree::kary(at, arity);
    std::ranges::reverse(tree.children);
    return tree;
  });
}

}  // namespace

ReleaseGatherTrees::ReleaseGatherTrees(const Comm& comm, const Arguments& arguments)
    : largest_small_(arguments[largest_small]) {
  const Rooted at{comm.rank(), comm.size()};
  if (arguments[topology_aware] != 0) {
    const Level level = widest_division(comm);
    bcast_ = divided_bcast_tree(comm, level, arguments.integer(bcast_radix));
    reduce_ = divided_reduce_tree(comm, level, arguments.integer(reduce_radix));
  } else {
    bcast_ = Tree::kary(at, arguments.integer(bcast_radix));
    reduce_ = Tree::kary(at, arguments.integer(reduce_radix));
  }
  if (arguments[large_radix] > 0) large_reduce_ = Tree::kary(at, arguments.integer(large_radix));
}

}  // namespace shmsim::collectives
