// What an hwloc topology says about its processor, besides its shape.
#pragma once

#include <cstddef>
#include <set>

#include "shmsim/models/machine/topology.hpp"

struct hwloc_topology;

namespace shmsim {

Processor processor_of(hwloc_topology* tree);

/// The operating system's numbers of the threads of efficiency cores.
std::set<unsigned> efficiency_threads_of(hwloc_topology* tree);

/// The size of an ordinary page, or 0 if the topology gives none.
std::size_t page_bytes_of(hwloc_topology* tree);

}  // namespace shmsim
