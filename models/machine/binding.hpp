// Sets of hardware threads, one for each rank of a node.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

/// The hardware threads of one rank, as indices into `Topology::threads`. The rank makes its MPI
/// calls on the first of them.
using Binding = std::vector<int>;
using Bindings = std::vector<Binding>;

/// The threads of each core.
Bindings core_bindings(std::span<const Topology::Thread> threads);

/// Returns the location at which each rank makes its MPI calls.
Placement placement_of(const Topology& topology, const Bindings& bindings);

/// How many threads each rank has.
std::vector<int> sizes_of(const Bindings& bindings);

/// How many of the bound threads each part of `level` holds.
std::vector<int> loads_of(const Topology& topology, const Bindings& bindings, Level level);

/// Whether two of the bound threads, of one rank or of two, are in the same core.
bool shares_a_core(const Topology& topology, const Bindings& bindings);

/// Parses `3`, `0-3`, or `*` for all, as indices below `count`. `what` names the items in error
/// messages. Throws InputError.
std::vector<int> parse_index_range(std::string_view what, std::string_view text, int count);

/// Formats the indices in the given order, with each consecutive run as a range: `0-3+8+5`.
std::string format_index_ranges(std::span<const int> indices, char separator);

}  // namespace shmsim
