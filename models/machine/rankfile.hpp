// Open MPI's rankfiles: lines such as `rank 0=host slot=1:0-2`. Their numbers are the logical ones
// of `Topology::launcher_threads`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/models/machine/binding.hpp"

namespace shmsim {

/// The ranks of one host, in order, and the binding of each.
struct Host {
  std::vector<int> ranks;
  Bindings bindings;
};

/// The hosts of the first `ranks` ranks, in the order of their first: at most `nodes`. A binding
/// has all threads on which the rank may run. `source` names the file in messages. Throws
/// InputError.
std::vector<Host> parse_rankfile(std::string_view text, std::string_view source,
                                 const Topology& topology, int ranks, int nodes = 1);

/// Whether the rankfile counts hardware threads, as it must if a rank has only a part of a core.
/// `mpirun` has to be told so by an option.
bool needs_thread_slots(const Topology& topology, const Bindings& bindings);

/// For the node on which `mpirun` is started. Throws InputError if Open MPI could not read it.
std::string format_rankfile(const Topology& topology, const Bindings& bindings);

}  // namespace shmsim
