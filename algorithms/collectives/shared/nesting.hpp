// A communicator's ranks, grouped by the nodes, and the parts of them, that they run in.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "shmsim/algorithms/collectives/tree.hpp"
#include "shmsim/algorithms/comm.hpp"

namespace shmsim::collectives {

inline constexpr Parameter nest_by{.name = "by",
                                   .help = "The parts that form groups",
                                   .preset = "all",
                                   .kind = Parameter::Kind::word,
                                   .words = "all|l3|numa|socket|node|none"};

/// The levels that `nest_by` names, smallest first.
std::vector<Level> levels_of(const Arguments& arguments);

/// Where each rank of a communicator runs.
using LocationOf = std::function<Location(int rank)>;

/// `ranks` by the part that holds them. Groups and their members keep the order of `ranks`.
std::vector<std::vector<int>> group_by(const LocationOf& location_of, std::span<const int> ranks,
                                       Level level);

/// A tree in which each group hangs from its first rank, and those ranks form the groups of the
/// next level. `shape` arranges one group. The root leads its groups; near children come first.
Tree nested_tree(const Comm& comm, int root, std::span<const Level> levels,
                 const std::function<Tree(Rooted)>& shape);

}  // namespace shmsim::collectives
