// The cost of datatypes with gaps.
//
// Packing reads every cache line that holds data, and unpacking writes them. The lines are taken to
// be adjacent. Each block also costs the library's `segment_cycles`.
#pragma once

#include <map>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/tools/replay/mpi_objects.hpp"

namespace shmsim {

/// A buffer of the application whose data have gaps.
class SpreadBuffer {
 public:
  SpreadBuffer(const Comm& comm, ReplayBuffers& buffers, std::uint64_t address, std::size_t bytes,
               recording::BlockLayout layout);

  std::size_t bytes() const { return bytes_; }
  /// Temporary memory for the packed data, which lasts as long as this object.
  Bytes packed();

  /// Packs as much as `to` holds. Makes progress on `sending` meanwhile.
  void pack(Bytes to, Request sending = {});
  void unpack(ConstBytes from);

 private:
  /// Calls `move(lines, offset in the packed data)` for the data of each step, and `touch(lines)`
  /// for its gaps.
  void in_steps(std::size_t bytes, auto move, auto touch);

  Endpoint& endpoint_;
  Cycles per_block_;
  recording::BlockLayout layout_;
  std::size_t bytes_;
  Bytes lines_;
  std::optional<Scratch> packed_;
};

/// Sends long messages with gaps within a node. The libraries use no single copy for those. The
/// sender packs fragments into shared cells while the receiver unpacks earlier ones.
///
/// The buffers have no contents, so a replay need not order the fragments. An empty message takes
/// the place of the real one, and both sides then work on the cells. A second empty message, the
/// notice, keeps the receiver from finishing before the sender.
class PackingPipeline {
 public:
  explicit PackingPipeline(const Comm& comm)
      : endpoint_(comm.endpoint()), messaging_(comm.library().messaging()) {}

  /// The cells for that message. Empty if it is short, or goes to another node.
  Bytes cells_for(int peer, std::size_t bytes);
  /// Returns the requests of the two empty messages.
  std::pair<Request, Request> send(SpreadBuffer& data, Bytes cells, Match to, SendMode mode);
  /// Call once the first empty message has arrived, and the data have been taken from the cells.
  void end_receive(int sender, std::size_t bytes);

 private:
  void charge_fragments(std::size_t bytes);

  Endpoint& endpoint_;
  const Messaging& messaging_;
  // By peer. They are never freed, since a receiver may read them after this rank has ended.
  std::map<int, Bytes> cells_;
};

}  // namespace shmsim
