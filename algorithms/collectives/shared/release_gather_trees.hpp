// The trees of MPICH's release_gather. All are k-ary, and rooted at rank 0.
#pragma once

#include <optional>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/comm/tree.hpp"

namespace shmsim::collectives {

// clang-format off
inline constexpr Parameter bcast_radix{.name = "bcast_radix", .help = "Children of a rank in a bcast or barrier", .preset = "64", .min = 1, .max = 4096};
inline constexpr Parameter reduce_radix{.name = "reduce_radix", .help = "Children of a rank in a reduction", .preset = "4", .min = 1, .max = 4096};
inline constexpr Parameter large_radix{.name = "large_radix", .help = "The same for a cell of more than `small` bytes; 0 for no second tree", .preset = "0", .max = 4096};
inline constexpr Parameter largest_small{.name = "small", .help = "The most bytes of a cell on the first tree", .preset = "2K"};
inline constexpr Parameter topology_aware{.name = "topology", .help = "A tree for each socket, and one for their leaders", .preset = "off", .kind = Parameter::Kind::word, .words = "off|on"};
// clang-format on

class ReleaseGatherTrees {
 public:
  ReleaseGatherTrees(const Comm& comm, const Arguments& arguments);

  const Tree& for_bcast() const { return bcast_; }
  const Tree& for_reduce(std::size_t bytes) const {
    return large_reduce_ && bytes > largest_small_ ? *large_reduce_ : reduce_;
  }
  bool reduce_tree_varies() const { return large_reduce_.has_value(); }

 private:
  Tree bcast_;
  Tree reduce_;
  std::optional<Tree> large_reduce_;
  std::size_t largest_small_;
};

}  // namespace shmsim::collectives
