#include "shmsim/algorithms/comm/tree.hpp"

#include <algorithm>
#include <ranges>

#include "shmsim/algorithms/comm.hpp"

namespace shmsim {
namespace {

/// Builds a tree from relative ranks, and converts them to ranks of the communicator.
class Builder {
 public:
  explicit Builder(Rooted at) : at_(at) {}

  /// Ignored at the root.
  void parent(int relative) {
    if (at_.rank != at_.root) tree.parent = at_.absolute(relative);
  }
  /// Ignored if there is no such rank.
  void child(int relative) {
    if (relative < at_.size) tree.children.push_back(at_.absolute(relative));
  }

  Tree tree;

 private:
  Rooted at_;
};

}  // namespace

Tree Tree::flat(Rooted at) {
  Builder builder(at);
  builder.parent(0);
  if (at.rank != at.root) return builder.tree;
  for (int rank = 0; rank < at.size; ++rank) {
    if (rank != at.root) builder.child(at.relative(rank));
  }
  return builder.tree;
}

Tree Tree::chain(Rooted at, int fanout) {
  const int self = at.relative();
  const int others = at.size - 1;
  Builder builder(at);
  for (int chain = 0, head = 1; head < at.size; ++chain) {
    const int end = head + others / fanout + (chain < others % fanout ? 1 : 0);
    if (self == 0) builder.child(head);
    if (head <= self && self < end) {
      builder.parent(self == head ? 0 : self - 1);
      if (self + 1 < end) builder.child(self + 1);
    }
    head = end;
  }
  return builder.tree;
}

Tree Tree::kary(Rooted at, int arity) {
  const int self = at.relative();
  arity = std::min(arity, at.size);
  Builder builder(at);
  builder.parent((self - 1) / arity);
  for (int child = 1; child <= arity; ++child) builder.child(self * arity + child);
  return builder.tree;
}

Tree Tree::binary(Rooted at) {
  const int self = at.relative();
  // The width of this rank's level, which starts at rank width - 1.
  const int width = power_of_two_in(self + 1);
  Builder builder(at);
  builder.parent(self - (self - (width - 1) < width / 2 ? width / 2 : width));
  builder.child(self + width);
  builder.child(self + 2 * width);
  return builder.tree;
}

Tree Tree::binomial(Rooted at) {
  const int self = at.relative();
  Builder builder(at);
  builder.parent(self - power_of_two_in(self));
  for (int bit = std::max(1, 2 * power_of_two_in(self)); bit < at.size; bit *= 2) {
    builder.child(self + bit);
  }
  return builder.tree;
}

Tree Tree::knomial(Rooted at, int radix) {
  const int self = at.relative();
  radix = std::clamp(at.size, 2, radix);
  Builder builder(at);
  int place = 1;  // The place value of the lowest digit that is not 0.
  while (place < at.size && self % (place * radix) == 0) place *= radix;
  if (self > 0) builder.parent(self - self % (place * radix));
  for (place /= radix; place > 0; place /= radix) {
    for (int digit = 1; digit < radix; ++digit) builder.child(self + digit * place);
  }
  return builder.tree;
}

Tree Tree::in_order_binomial(Rooted at) {
  Tree tree = knomial(at, 2);
  std::ranges::reverse(tree.children);
  return tree;
}

Tree Tree::in_order_binary(int rank, int size) {
  Tree tree;
  int first = 0;
  int top = size - 1;
  const auto middle = [&] { return first + (top - first + 1) / 2; };
  while (top != rank) {
    tree.parent = top;
    const int upper_first = middle();
    top = rank < upper_first ? upper_first - 1 : top - 1;
    if (rank >= upper_first) first = upper_first;
  }
  if (middle() < top) tree.children.push_back(top - 1);
  if (middle() > first) tree.children.push_back(middle() - 1);
  return tree;
}

RankRange binomial_subtree(Rooted at, int rank) {
  const int first = at.relative(rank);
  return {first, first == 0 ? at.size : std::min(at.size, first + (first & -first))};
}

std::uint32_t tree_allreduce(Comm& comm, std::uint32_t value, Extremum op) {
  const Tree tree = Tree::in_order_binomial({comm.rank(), comm.size()});
  for (const int child : tree.children) {
    std::uint32_t received = 0;
    comm.recv(writable_bytes_of(received), child);
    value = op == Extremum::max ? std::max(value, received) : std::min(value, received);
  }
  if (!tree.is_root()) {
    comm.send(bytes_of(value), tree.parent);
    comm.recv(writable_bytes_of(value), tree.parent);
  }
  for (const int child : std::views::reverse(tree.children)) comm.send(bytes_of(value), child);
  return value;
}

}  // namespace shmsim
