// Open MPI's rankfiles: lines such as `rank 0=host slot=1:0-2`, in hwloc's logical numbers.
#pragma once

#include <string_view>
#include <vector>

#include "shmsim/models/topology.hpp"

namespace shmsim {

/// The hardware threads on which a rank may run.
using Binding = std::vector<int>;

/// Reads `3` or `0-3`, or `*` for all, among `count` of `what`. Throws InputError.
std::vector<int> parse_index_range(std::string_view what, std::string_view text, int count);

/// The threads of each core.
std::vector<Binding> core_bindings(const Topology& topology);

/// The ranks of one host, in order, and the binding of each.
struct Host {
  std::vector<int> ranks;
  std::vector<Binding> bindings;
};

/// The hosts of the first `ranks` ranks, in the order of their first: at most `nodes`. `source`
/// names the file in messages. Throws InputError.
std::vector<Host> parse_rankfile(std::string_view text, std::string_view source,
                                 const Topology& topology, int ranks, int nodes = 1);

}  // namespace shmsim
