// How a library moves messages. docs/libraries.md describes each setting.
#pragma once

#include <cstddef>
#include <string>

#include "shmsim/base/units.hpp"

namespace shmsim {

/// The sizes of a queue. A design reads those that it has a use for.
struct Geometry {
  std::size_t slots = 0;         ///< In a ring of slots.
  std::size_t slot_bytes = 0;    ///< Of one slot, headers included.
  std::size_t ring_bytes = 0;    ///< Of a ring of records of any length.
  std::size_t cells = 0;         ///< For each rank: buffers for what a slot does not hold.
  std::size_t cell_bytes = 0;    ///< Of one cell.
  std::size_t header_bytes = 0;  ///< Before the payload in a slot or record, the flag included.
};

/// The library's own instructions.
struct Overheads {
  Cycles collective;  ///< To enter a collective and choose its algorithm.
  Cycles send;        ///< To start a send.
  Cycles post;        ///< To post a receive.
  Cycles receive;     ///< To match an arrival and complete its receive.
  Cycles packet;      ///< On each side, for each further fragment and each control packet.
  Cycles unexpected;  ///< To keep a message whose receive is not posted yet.
};

struct Messaging {
  std::string queue;
  Geometry geometry;
  std::size_t eager_limit = 0;           ///< The largest message sent without a handshake.
  std::size_t blocking_eager_limit = 0;  ///< The same for a blocking send.
  bool cma = true;
  bool xpmem = false;
  bool streaming_stores = false;
  /// Temporary buffers from this size go back to the kernel, and fault in again on each call.
  std::size_t mmap_threshold = 32 * mib;
  Overheads overheads;
};

}  // namespace shmsim
