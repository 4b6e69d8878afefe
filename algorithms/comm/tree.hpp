// The shapes of tree that collectives walk.
#pragma once

#include <bit>
#include <cstdint>

#include <boost/container/small_vector.hpp>

namespace shmsim {

/// The largest power of two that is at most `count`, or 0.
constexpr int power_of_two_in(int count) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(count)));
}

/// A rank, the size of its group, and the root. Relative ranks count from the root, which is 0.
struct Rooted {
  int rank;
  int size;
  int root = 0;

  int relative(int absolute) const { return (absolute - root + size) % size; }
  int relative() const { return relative(rank); }
  int absolute(int relative) const { return (relative + root) % size; }
};

/// Consecutive relative ranks, from `first` up to but excluding `end`.
struct RankRange {
  int first;
  int end;

  int size() const { return end - first; }
};

/// One rank's view of a tree. The examples list the children of 8 ranks with root 0.
struct Tree {
  static constexpr int none = -1;

  int parent = none;
  boost::container::small_vector<int, 16> children;  ///< In the order in which they are served.

  bool is_root() const { return parent == none; }
  bool is_leaf() const { return children.empty(); }

  /// Every other rank is the root's child, in rank order.
  static Tree flat(Rooted at);

  /// The root feeds `fanout` chains, the longer first. For 4: 1-2, 3-4, 5-6, 7.
  static Tree chain(Rooted at, int fanout);

  /// Filled level by level, as a heap is. For 3: 0:1,2,3  1:4,5,6  2:7.
  static Tree kary(Rooted at, int arity);

  /// Odd and even ranks form the two halves. 0:1,2  1:3,5  2:4,6  3:7.
  static Tree binary(Rooted at);

  /// Clearing a rank's highest set bit gives its parent. 0:1,2,4  1:3,5  2:6  3:7.
  static Tree binomial(Rooted at);

  /// Clearing a rank's lowest non-zero digit gives its parent. The farthest children come first.
  /// For 4: 0:4,1,2,3  4:5,6,7.
  static Tree knomial(Rooted at, int radix);

  /// Clearing a rank's lowest set bit gives its parent. The nearest children come first.
  /// 0:1,2,4  2:3  4:5,6  6:7.
  static Tree in_order_binomial(Rooted at);

  /// Rooted at the last rank. A subtree is a run of ranks that ends in its root, so that operands
  /// keep their order. 7:6,3  6:5,4  3:2,1  1:0.
  static Tree in_order_binary(int rank, int size);
};

/// `rank` and all below it, in the in-order binomial tree or the k-nomial one of radix 2.
RankRange binomial_subtree(Rooted at, int rank);

class Comm;
enum class Extremum : std::uint8_t { min, max };

/// An allreduce of one number that bypasses the library's algorithm selection. It goes up a
/// binomial tree and down again, as Open MPI's libnbc runs a short non-blocking allreduce: 2 log P
/// steps, and 2 (P - 1) messages.
std::uint32_t tree_allreduce(Comm& comm, std::uint32_t value, Extremum op);

}  // namespace shmsim
