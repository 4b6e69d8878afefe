// How a library moves messages. docs/libraries.md describes each setting.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {

struct Parameter;
struct QueueDesign;

/// The sizes of a queue. Each design uses only some of them.
struct Geometry {
  std::size_t slots = 0;       ///< The number of slots in a ring.
  std::size_t slot_bytes = 0;  ///< The size of a slot, headers included.
  std::size_t ring_bytes = 0;  ///< The size of a ring of variable-length records.
  std::size_t cells = 0;       ///< Each rank's number of buffers for payload too large for a slot.
  std::size_t cell_bytes = 0;  ///< The size of a cell.
  std::size_t header_bytes = 0;       ///< The payload's offset in a slot or record, flag included.
  std::size_t cell_header_bytes = 0;  ///< The payload's offset in a cell of a linked queue.
  std::size_t box_threshold = 0;      ///< The number of sends after which a pair gets a box.
  std::size_t box_limit = 0;          ///< A rank's limit on outgoing boxes, and on incoming ones.
  /// The most cells in flight in a two-copy rendezvous; 0 for no limit.
  std::size_t pipeline_depth = 0;
  /// Whether each rank has a second set of cells, into which distant senders write.
  bool receiver_cells = false;
};

/// The software overheads of the library.
struct Overheads {
  Cycles collective;  ///< To enter a collective, choose its algorithm and return.
  Cycles send;        ///< To start a send.
  Cycles request;     ///< Added for a send that is not inline, or is synchronous.
  Cycles
      nonblocking;  ///< Added to that if the send is non-blocking, so that its request outlives it.
  Cycles post;      ///< To post a receive.
  Cycles receive;   ///< To match an arrival and complete its receive.
  Cycles packet;    ///< On each side, for each further fragment and each control packet.
  Cycles rendezvous;  ///< For the receiver to set up a single copy.
  Cycles local;       ///< For a collective to start a local copy or reduction, or to allocate.
  Cycles reduction;   ///< Added for a reduction, to choose its loop.
  Cycles unexpected;  ///< To keep a message whose receive is not posted yet.
  Cycles element;     ///< Added for each element of a reduction whose loop is not vectorised.
  Cycles turn;        ///< For each turn of a wait for a message, if it yields the core.
};

/// Which rank first touches the pages of all shared memory, and so decides their NUMA node.
enum class SharedPages : std::uint8_t { as_designed, first_rank, first_use, interleaved };
inline constexpr std::array<std::string_view, 4> shared_pages_names{"as_designed", "first_rank",
                                                                    "first_use", "interleaved"};

/// Returns nothing if each queue and algorithm keeps the home that it asks for.
constexpr std::optional<Home> forced_home(SharedPages pages) {
  switch (pages) {
    case SharedPages::first_rank: return Home::with(0);
    case SharedPages::first_use: return Home::first_touch();
    case SharedPages::interleaved: return Home::interleaved();
    case SharedPages::as_designed: break;
  }
  return std::nullopt;
}

/// Who moves the payload of a message above the eager limit.
enum class Rendezvous : std::uint8_t {
  automatic,  ///< The receiver, with the help of an idle sender from `cma_split` on.
  read,       ///< The receiver reads the sender's buffer.
  write,      ///< The sender writes the receiver's buffer.
  both,       ///< Each copies half.
  pipeline,   ///< Two overlapping copies, through the queue.
};
inline constexpr std::array<std::string_view, 5> rendezvous_names{"auto", "read", "write", "both",
                                                                  "pipeline"};

struct Messaging {
  /// The value of one of the queue design's own settings. Look it up once, in a constructor.
  std::size_t operator[](const Parameter& setting) const;

  const QueueDesign* queue = nullptr;  ///< It belongs to the registry.
  Geometry geometry;
  std::vector<std::size_t> queue_settings;  ///< A value for each of the design's own settings.
  std::size_t eager_limit = 0;              ///< The largest message sent without a handshake.
  std::size_t blocking_eager_limit = 0;     ///< The same for a blocking send.
  Rendezvous rendezvous = Rendezvous::automatic;
  bool cma = true;
  std::size_t cma_chunk = 0;  ///< The most that one system call moves; 0 for no limit.
  /// From this size a sender with nothing else to do copies half of the message itself; 0 for
  /// never.
  std::size_t cma_split = 0;
  bool xpmem = false;
  bool streaming_stores = false;
  SharedPages shared_pages = SharedPages::as_designed;
  /// Temporary buffers from this size go back to the kernel, and fault in again on each call.
  std::size_t mmap_threshold = 32 * mib;
  /// The least memory that a rank of the real library needs in /dev/shm; 0 if its queues are
  /// elsewhere.
  std::size_t dev_shm_bytes = 0;
  /// How many of the real library's fragments one full cell stands for. It is above 1 only in a
  /// simulation that sends trains of fragments, and no setting changes it.
  std::size_t train_length = 1;
  Overheads overheads;
};

}  // namespace shmsim
