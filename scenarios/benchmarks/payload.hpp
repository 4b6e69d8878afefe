// What a rank's buffers hold before a call, and what they must hold after it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim {

constexpr bool reduces(Collective collective) {
  return collective == Collective::reduce || collective == Collective::allreduce ||
         scatters_result(collective) || collective == Collective::scan ||
         collective == Collective::exscan;
}

constexpr bool rooted(Collective collective) {
  return collective == Collective::bcast || collective == Collective::reduce ||
         collective == Collective::gather || collective == Collective::scatter;
}

/// Thrown when a call gives a wrong result.
struct WrongResult : RunError {
  explicit WrongResult(std::string what_is_wrong, const std::byte* first_wrong = nullptr)
      : RunError("wrong result: {}", what_is_wrong),
        finding(std::move(what_is_wrong)),
        byte(first_wrong) {}

  std::string finding;
  const std::byte* byte;  ///< The first wrong byte, or null if the error is not in a specific byte.
};

/// The description of a collective call, which is the same on all its ranks.
struct CallSpec {
  /// In place of a rank: the block is the same for, or from, every rank.
  static constexpr int everyone = -1;

  Collective collective = Collective::barrier;
  /// The size of the vector for bcast, reduce, allreduce, scan and exscan, otherwise of one block.
  std::size_t bytes = 0;
  Type type = Type::int8;
  Reduction reduction;
  int root = 0;
  bool in_place = false;
  /// If present, the call is the vector variant (such as gatherv), with blocks of these sizes.
  std::function<std::size_t(int from, int to)> block_bytes;
  /// Unused bytes around each buffer and each varying block, which the call must leave alone.
  std::size_t margin = 0;
  /// Whether varying blocks are laid out in reverse rank order, where MPI allows it.
  bool reversed = true;
};

/// Lays out a rank's buffers in one piece of memory. Each starts at a page boundary plus the
/// margin. The values depend on a seed, the sender, the receiver and the position, and they sum
/// exactly in any order.
class Payload {
 public:
  Payload(const CallSpec& spec, int rank, int ranks);
  /// For point-to-point. `sent` and `received` are numbers that identify the messages' contents.
  Payload(std::size_t bytes, std::optional<int> sent, std::optional<int> received);
  /// The same for several messages, which lie back to back.
  static Payload of_messages(std::size_t bytes, std::span<const int> sent,
                             std::span<const int> received);

  /// The size of the `memory` that the functions below take. It is a whole number of pages.
  std::size_t bytes() const { return bytes_; }

  Bytes in(Bytes memory) const { return buffer(in_, memory); }
  Bytes out(Bytes memory) const { return buffer(out_, memory); }
  /// The result is valid only as long as this object.
  Call call(Bytes memory) const;

  /// Writes the input, and garbage around it. `memory` may hold several copies, back to back.
  void fill(Endpoint& endpoint, Bytes memory, std::uint32_t seed) const;
  /// Throws WrongResult unless the output is right and all the rest is as `fill` left it.
  void check(Endpoint& endpoint, ConstBytes memory, std::uint32_t seed) const;

 private:
  /// Part of a buffer, and whose values belong there.
  struct Piece {
    Extent extent;
    int from = 0;
    int to = CallSpec::everyone;
    int reduced = 0;          // If not 0, the values of ranks 0 to `reduced` - 1, combined.
    std::size_t skipped = 0;  // The bytes of the vector that precede the piece.
  };

  Payload() = default;

  void describe_reduction(int rank, int ranks);
  void describe_movement(int rank, int ranks);
  std::vector<Piece> lay_blocks(int ranks, std::vector<Extent>& extents,
                                const std::function<Piece(int)>& block_of) const;
  std::size_t block_bytes(int from, int to) const;
  void place_buffers(int rank);
  Bytes buffer(Extent extent, Bytes memory) const;
  void write(const std::vector<Piece>& pieces, Bytes buffer, std::uint32_t seed) const;
  void write_input(Bytes image, std::uint32_t seed) const;

  CallSpec spec_;
  std::vector<Piece> inputs_;
  std::vector<Piece> outputs_;
  std::vector<Extent> in_blocks_;  // Empty unless the call is a vector variant.
  std::vector<Extent> out_blocks_;
  Extent in_;
  Extent out_;
  std::size_t bytes_ = 0;
};

}  // namespace shmsim
