// The arguments of a collective call.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/algorithms/transport/reduction.hpp"
#include "shmsim/base/location.hpp"

namespace shmsim {

/// Recordings store these values, so a new one goes at the end.
enum class Collective : std::uint8_t {
  barrier,
  bcast,
  reduce,
  allreduce,
  gather,
  scatter,
  allgather,
  alltoall,
  reduce_scatter,
  scan,
  reduce_scatter_block,
  exscan,
};
inline constexpr std::array<std::string_view, 12> collective_names{"barrier",
                                                                   "bcast",
                                                                   "reduce",
                                                                   "allreduce",
                                                                   "gather",
                                                                   "scatter",
                                                                   "allgather",
                                                                   "alltoall",
                                                                   "reduce_scatter",
                                                                   "scan",
                                                                   "reduce_scatter_block",
                                                                   "exscan"};

/// Whether each rank gets one block of a reduction's result.
constexpr bool scatters_result(Collective collective) {
  return collective == Collective::reduce_scatter || collective == Collective::reduce_scatter_block;
}

/// The value of `Shape::root_is_first`.
constexpr bool root_is_first(Collective collective, int root) {
  return root == 0 || (collective != Collective::bcast && collective != Collective::reduce);
}

/// Part of a buffer, in bytes.
struct Extent {
  std::size_t offset = 0;
  std::size_t bytes = 0;

  std::size_t end() const { return offset + bytes; }

  template <class Byte>
  std::span<Byte> of(std::span<Byte> buffer) const {
    return buffer.subspan(offset, bytes);
  }
};

/// Adds an extent that starts where the last one ends.
void append_extent(auto& extents, std::size_t bytes) {
  extents.push_back({extents.empty() ? 0 : extents.back().end(), bytes});
}

/// Where each rank's block lies in a buffer.
class Blocks {
 public:
  Blocks() = default;

  /// Blocks of one size, back to back in rank order.
  static Blocks equal(std::size_t block_bytes) { return {block_bytes, {}, false}; }

  /// The blocks of MPI's vector forms, such as MPI_Gatherv. The extents must outlive the call. In a
  /// gather or scatter only the root has extents. In a reduce_scatter they are contiguous and in
  /// rank order.
  static Blocks varying(std::span<const Extent> extents) { return {0, extents, true}; }

  bool vary() const { return vary_; }

  /// The size of every block, or 0 if they vary.
  std::size_t block_bytes() const { return block_bytes_; }

  /// Returns equal blocks if all extents have the same size, and otherwise these blocks. The
  /// extents must be contiguous.
  Blocks equal_if_possible() const {
    const auto differs = [&](Extent extent) { return extent.bytes != extents_.front().bytes; };
    return vary_ && std::ranges::none_of(extents_, differs) ? equal(extents_.front().bytes) : *this;
  }

  Extent operator[](int rank) const {
    return vary_ ? extents_[rank] : Extent{rank * block_bytes_, block_bytes_};
  }

 private:
  Blocks(std::size_t block_bytes, std::span<const Extent> extents, bool vary)
      : block_bytes_(block_bytes), extents_(extents), vary_(vary) {}

  std::size_t block_bytes_ = 0;
  std::span<const Extent> extents_;
  bool vary_ = false;
};

/// One rank's arguments to a collective. A call is in place when `in` already lies where its data
/// belongs in `out`, or the reverse. `Comm::copy` skips such a copy, so most algorithms need no
/// special case for it.
///
///   collective       in                       out                      in place when
///   bcast            -                        the data
///   reduce           the vector               the result, at the root  in == out
///   allreduce, scan  the vector               the result               in == out
///   gather           own block                out_blocks, at the root  in == own block of out
///   allgather        own block                out_blocks               in == own block of out
///   scatter          in_blocks, at the root   own block                out == own block of in
///   alltoall         in_blocks                out_blocks               in == out, on all ranks
///   reduce_scatter   in_blocks                own block of the result  out starts where in does
///
/// A reduce_scatter_block is a reduce_scatter whose blocks are equal. An exscan is a scan that
/// leaves out the rank's own vector, and does not touch `out` on rank 0.
struct Call {
  Collective collective = Collective::barrier;
  ConstBytes in;
  Bytes out;
  Blocks in_blocks;
  Blocks out_blocks;
  Type type = Type::int8;
  Reduction reduction;
  int root = 0;
  /// The caller of an in-place alltoall sets this. A rank with nothing to exchange could not infer
  /// it from its buffers.
  bool swap_in_place = false;

  std::size_t element_bytes() const { return size_of(type); }

  ConstBytes in_block(int rank) const { return in_blocks[rank].of(in); }
  Bytes out_block(int rank) const { return out_blocks[rank].of(out); }

  static Call barrier() { return {}; }

  static Call bcast(Bytes data, Type type, int root) {
    return {.collective = Collective::bcast, .out = data, .type = type, .root = root};
  }

  static Call reduce(ConstBytes in, Bytes out, Type type, Reduction reduction, int root) {
    return {Collective::reduce, in, out, {}, {}, type, reduction, root};
  }

  static Call allreduce(ConstBytes in, Bytes out, Type type, Reduction reduction) {
    return {Collective::allreduce, in, out, {}, {}, type, reduction};
  }

  static Call scan(ConstBytes in, Bytes out, Type type, Reduction reduction) {
    return {Collective::scan, in, out, {}, {}, type, reduction};
  }

  static Call exscan(ConstBytes in, Bytes out, Type type, Reduction reduction) {
    return {Collective::exscan, in, out, {}, {}, type, reduction};
  }

  /// Every rank knows all counts, so all agree on whether they are equal.
  static Call reduce_scatter(ConstBytes in, Blocks blocks, Bytes out, Type type,
                             Reduction reduction) {
    return {Collective::reduce_scatter, in, out, blocks.equal_if_possible(), {}, type, reduction};
  }

  static Call reduce_scatter_block(ConstBytes in, Bytes out, Type type, Reduction reduction) {
    return {
        Collective::reduce_scatter_block, in, out, Blocks::equal(out.size()), {}, type, reduction};
  }

  static Call gather(ConstBytes in, Bytes out, Blocks blocks, int root) {
    return {
        .collective = Collective::gather, .in = in, .out = out, .out_blocks = blocks, .root = root};
  }

  static Call scatter(ConstBytes in, Blocks blocks, Bytes out, int root) {
    return {
        .collective = Collective::scatter, .in = in, .out = out, .in_blocks = blocks, .root = root};
  }

  static Call allgather(ConstBytes in, Bytes out, Blocks blocks) {
    return {.collective = Collective::allgather, .in = in, .out = out, .out_blocks = blocks};
  }

  static Call alltoall(ConstBytes in, Blocks in_blocks, Bytes out, Blocks out_blocks) {
    return {Collective::alltoall, in, out, in_blocks, out_blocks};
  }

  static Call alltoall_in_place(Bytes data, Blocks blocks) {
    Call call = alltoall(data, blocks, data, blocks);
    call.swap_in_place = true;
    return call;
  }
};

/// The properties of a call that determine the choice of algorithm. All ranks agree on them, so all
/// select the same algorithm.
struct Shape {
  Collective collective = Collective::barrier;
  int ranks = 1;
  /// The size of the whole vector in a bcast or a reduction, and otherwise of one block. If blocks
  /// vary, it is their mean in an allgather. It is then 0 in a gather, scatter or alltoall, because
  /// not every rank knows all sizes.
  std::size_t bytes = 0;
  Type type = Type::int8;
  bool commutative = true;
  bool built_in_reduction = true;
  bool blocks_vary = false;
  bool swap_in_place = false;
  bool cma = true;
  /// The smallest part of a node that holds all the ranks, or `node` if they are on several.
  Level span = Level::core;
  /// Whether the communicator has made enough calls for its library to start using shared memory.
  bool established = true;
  int nodes = 1;
  bool xpmem = false;
  /// False only for a bcast or a reduce whose root is not rank 0.
  bool root_is_first = true;

  std::size_t elements() const { return bytes / size_of(type); }

  bool operator==(const Shape&) const = default;
};

}  // namespace shmsim
