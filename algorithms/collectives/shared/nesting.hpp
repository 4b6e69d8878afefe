// Groups a communicator's ranks by the node, or the part of a node, on which they run.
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

/// Groups `ranks` by their part at `level`. Groups and their members keep the order of `ranks`.
std::vector<std::vector<int>> group_by(const LocationOf& location_of, std::span<const int> ranks,
                                       Level level);

/// Builds a tree in which each group is a subtree under its first rank. Those leaders form the
/// groups of the next level. `shape` gives the tree within one group. The root leads every group
/// that it is in, and nearer children come first.
Tree nested_tree(const Comm& comm, int root, std::span<const Level> levels,
                 const std::function<Tree(Rooted)>& shape);

}  // namespace shmsim::collectives
