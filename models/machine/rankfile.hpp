// Open MPI's rankfiles, which have lines such as `rank 0=host slot=1:0-2`. They use the logical
// numbering of `Topology::launcher_threads`.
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

/// Returns the hosts of the first `ranks` ranks, ordered by their lowest rank. There may be at most
/// `nodes` hosts. Each binding holds all the threads on which its rank may run. `source` names the
/// file in error messages. Throws InputError.
std::vector<Host> parse_rankfile(std::string_view text, std::string_view source,
                                 const Topology& topology, int ranks, int nodes = 1);

/// The number of lines that bind a rank. Throws InputError.
int ranks_in_rankfile(std::string_view text, std::string_view source);

/// Whether the rankfile's slots must be hardware threads, because some rank has only part of a
/// core. `mpirun` needs an option to read them that way.
bool needs_thread_slots(const Topology& topology, const Bindings& bindings);

/// Formats a rankfile for the node on which `mpirun` is started. Throws InputError if Open MPI
/// could not read the result.
std::string format_rankfile(const Topology& topology, const Bindings& bindings);

}  // namespace shmsim
