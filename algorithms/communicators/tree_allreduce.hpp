// An allreduce of one number that bypasses the library's algorithm selection.
#pragma once

#include <cstdint>
#include <ranges>

#include "shmsim/algorithms/collectives/tree.hpp"
#include "shmsim/algorithms/comm.hpp"

namespace shmsim {

/// Up a binomial tree and down again, as Open MPI's libnbc runs a short non-blocking allreduce:
/// 2 log P steps, and 2 (P - 1) messages.
std::uint32_t tree_allreduce(Comm& comm, std::uint32_t value, auto combine) {
  const Tree tree = Tree::in_order_binomial({comm.rank(), comm.size()});
  for (const int child : tree.children) {
    std::uint32_t heard = 0;
    comm.recv(writable_bytes_of(heard), child);
    value = combine(value, heard);
  }
  if (!tree.is_root()) {
    comm.send(bytes_of(value), tree.parent);
    comm.recv(writable_bytes_of(value), tree.parent);
  }
  for (const int child : std::views::reverse(tree.children)) comm.send(bytes_of(value), child);
  return value;
}

}  // namespace shmsim
