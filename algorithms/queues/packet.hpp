// What travels through a queue.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {

enum class PacketKind : std::uint8_t {
  eager,            ///< A message, or a fragment of one, sent without a handshake.
  request_to_send,  ///< Opens a rendezvous.
  clear_to_send,    ///< Asks for the data through the queue.
  data,             ///< A fragment of that data.
  split,            ///< Asks the sender to write its share into the receiver's buffer.
  finished,         ///< The peer has done its part of a single copy.
  fetched,          ///< Comes from this rank's own card when an RDMA read is complete.
};

/// The protocol's part of a header.
class Envelope {
 public:
  Envelope() = default;
  Envelope(PacketKind kind, int tag, std::uint32_t context, bool more = false,
           Content content = Content::real)
      : tag_(tag),
        bits_(context << 8 | static_cast<unsigned>(kind) << 2 |
              static_cast<unsigned>(content) << 1 | static_cast<unsigned>(more)) {}

  int tag() const { return tag_; }
  std::uint32_t context() const { return bits_ >> 8; }
  PacketKind kind() const { return static_cast<PacketKind>(bits_ >> 2 & 0x3f); }
  /// Whether the message is real or timing-only. A buffered copy of it is of the same kind.
  Content content() const { return static_cast<Content>(bits_ >> 1 & 1); }
  /// Whether more fragments follow. In a request to send, whether the sender offers to write.
  bool more() const { return (bits_ & 1) != 0; }

 private:
  std::int32_t tag_ = 0;
  std::uint32_t bits_ = 0;
};

struct Header {
  Envelope envelope;
  std::uint32_t bytes : 22;
  std::uint32_t cell : 10;  ///< The sender's cell that holds the payload, from 1; or 0 for none.
  std::uint16_t extra;      ///< For the queue design to use.
};

/// The size of a header without its padding. These 14 bytes equal the smallest header of a real
/// library, so the payload can lie at the same offset as in that library.
inline constexpr std::size_t header_length = offsetof(Header, extra) + sizeof(Header::extra);

/// A frame is a slot, record or cell: a word for the design's flag or link, a header, and payload.
inline constexpr std::size_t min_header_bytes = sizeof(Word) + header_length;
static_assert(min_header_bytes == 22);
inline constexpr std::size_t max_frame_bytes = 2 * mib;
inline constexpr std::size_t max_cells = 1023;
/// Every design carries this much in one packet.
inline constexpr std::size_t max_control_bytes = 24;

/// A packet that has arrived. Its payload stays in the queue until the packet is consumed.
struct Packet {
  int source;
  Header header;
  ConstBytes payload;
};

inline Header header_of(Envelope envelope, ConstBytes payload, std::size_t cell = 0,
                        std::uint64_t extra = 0) {
  return {envelope, static_cast<std::uint32_t>(payload.size()) & 0x3fffff,
          static_cast<std::uint32_t>(cell) & 0x3ff, static_cast<std::uint16_t>(extra)};
}

}  // namespace shmsim
