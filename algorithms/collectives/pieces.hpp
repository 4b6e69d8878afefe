// Ways to cut a buffer.
#pragma once

#include <algorithm>
#include <cstddef>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/comm/tree.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::collectives {

/// A vector as consecutive pieces of whole elements.
class Pieces {
 public:
  /// `count` pieces, of which the first ones are an element longer than the rest.
  static Pieces even(std::size_t bytes, std::size_t element, int count) {
    const std::size_t elements = bytes / element;
    return {bytes, count, elements / count * element, elements % count, element};
  }

  /// `count` pieces of the rounded-up size. The last pieces may therefore be shorter or empty.
  static Pieces greedy(std::size_t bytes, std::size_t element, int count) {
    return {bytes, count, round_up(divide_up(bytes, count), element)};
  }

  /// Open MPI's segments: `wanted` is rounded to the nearest whole element, with ties rounded down.
  /// A size below one element, such as 0, leaves the vector in one piece.
  static Pieces segments(std::size_t bytes, std::size_t element, std::size_t wanted) {
    const std::size_t rounded = (wanted + (element - 1) / 2) / element * element;
    const std::size_t length =
        wanted < element || wanted >= bytes ? std::max(bytes, element) : rounded;
    return {bytes, static_cast<int>(divide_up(bytes, length)), length};
  }

  int count() const { return count_; }

  /// The offset of a piece. For the piece after the last, it is the end of the vector.
  std::size_t offset(int piece) const {
    return std::min(bytes_, piece * length_ + std::min<std::size_t>(piece, longer_) * element_);
  }

  Extent operator[](int piece) const { return {offset(piece), offset(piece + 1) - offset(piece)}; }

 private:
  Pieces(std::size_t bytes, int count, std::size_t length, std::size_t longer = 0,
         std::size_t element = 0)
      : bytes_(bytes), count_(count), length_(length), longer_(longer), element_(element) {}

  std::size_t bytes_;
  int count_;
  std::size_t length_;
  std::size_t longer_;
  std::size_t element_;
};

/// The blocks of all ranks, which must be contiguous and in rank order.
struct RankBlocks {
  Blocks blocks;
  int ranks;

  std::size_t offset(int rank) const {
    return rank < ranks ? blocks[rank].offset : blocks[ranks - 1].end();
  }
};

/// A partition of a buffer into consecutive pieces, given by the offset of each piece.
template <class Cut>
concept Cutting = requires(const Cut cut, int piece) {
  { cut.offset(piece) } -> std::same_as<std::size_t>;
};

/// The extent that covers a range of pieces.
Extent joined(const Cutting auto& cut, RankRange range) {
  return {cut.offset(range.first), cut.offset(range.end) - cut.offset(range.first)};
}

/// Copies `from` so that its byte at `start` comes first, and what was before it comes last.
inline void copy_rotated(Comm& comm, Bytes to, ConstBytes from, std::size_t start) {
  comm.copy(to, from.subspan(start));
  comm.copy(to.subspan(from.size() - start), from.first(start));
}

/// The inverse of `copy_rotated`.
inline void copy_unrotated(Comm& comm, Bytes to, ConstBytes from, std::size_t start) {
  copy_rotated(comm, to, from, from.size() - start);
}

}  // namespace shmsim::collectives
