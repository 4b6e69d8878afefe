// Open MPI's design: a small ring, the box, for each busy pair, and a linked queue for the rest.
//
// A pair starts on the receiver's linked queue, and moves to a box for good after some sends if
// both sides have one to spare. Payload too large for a box lies in one of the sender's cells,
// which the box announces. Every cell goes back through its owner's linked queue, and only then is
// such a send complete. The receiver scans that queue and each of its boxes.
#pragma once

#include "shmsim/algorithms/queues/linked_cells.hpp"
#include "shmsim/algorithms/queues/record_ring.hpp"
#include "shmsim/algorithms/transport/group.hpp"

namespace shmsim {

struct FastboxLayout {
  /// Head, tail and the count of incoming boxes share the first line.
  static constexpr std::size_t tail_at = sizeof(Word);
  static constexpr std::size_t box_count_at = 2 * sizeof(Word);
  /// A box starts with the receiver's position, in the same line as its first record.
  static constexpr std::size_t alignment = 32;

  static std::size_t boxes(const Geometry& geometry, int ranks) {
    return std::min<std::size_t>(geometry.box_limit, ranks);
  }
  static std::size_t box_at(const Geometry& geometry, std::size_t box) {
    return padded_word_bytes + box * round_up(geometry.ring_bytes, line_bytes);
  }
  static std::size_t part_bytes(const Messaging& messaging, int ranks) {
    const Geometry& geometry = messaging.geometry;
    return box_at(geometry, boxes(geometry, ranks)) +
           geometry.cells * round_up(geometry.cell_bytes, line_bytes);
  }
};

inline QueueDesign fastbox_design() {
  return {.name = "fastbox",
          .summary = "Open MPI's: a box for each busy pair, and a linked queue for the rest",
          .geometry = {.slot_bytes = 278,
                       .ring_bytes = 4 * kib,
                       .cells = 128,
                       .cell_bytes = 32 * kib,
                       .header_bytes = 22,
                       .cell_header_bytes = 62,
                       .box_threshold = 16,
                       .box_limit = 32,
                       .pipeline_depth = 3},
          .part_bytes = FastboxLayout::part_bytes,
          .carries_trains = true};
}

template <Transport T>
class FastboxQueue : public QueueBase<T>, FastboxLayout {
 public:
  FastboxQueue(T& transport, const Messaging& messaging)
      : QueueBase<T>(transport, messaging,
                     1 + static_cast<int>(boxes(messaging.geometry, ranks_on_node(transport)))),
        box_limit_(boxes(geometry_, this->ranks_)),
        cells_(transport, parts_, box_at(geometry_, box_limit_), geometry_),
        records_(geometry_.ring_bytes - alignment, geometry_.header_bytes, alignment),
        peers_(this->ranks_),
        receiver_of_cell_(geometry_.cells + 1) {
    for (std::size_t cell = geometry_.cells; cell > 0; --cell) free_cells_.push_back(cell);
    poller_.watch(queue_key, queue_of(rank_).head, Cells::nothing);
  }

  std::size_t max_payload(PacketKind /*kind*/) const {
    return geometry_.cell_bytes - geometry_.cell_header_bytes;
  }
  std::size_t max_inline() const { return this->slot_payload_bytes(); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    Peer& to = peers_[peer];
    const bool needs_cell = to.box == nullptr || payload.size() > max_inline();
    const bool pipeline_full = envelope.kind() == PacketKind::data &&
                               geometry_.pipeline_depth > 0 &&
                               to.cells_sent - to.cells_returned >= geometry_.pipeline_depth;
    if (needs_cell && (free_cells_.empty() || pipeline_full)) return false;
    if (to.box == nullptr) {
      send_by_queue(peer, envelope, payload);
      return true;
    }

    const auto record = records_.place(to.sent, needs_cell ? 0 : payload.size());
    if (!this->has_reached(peer, word_at(to.box), to.acknowledged, records_.freed_for(record))) {
      return false;
    }
    std::byte* frame = records_.at(to.box + alignment, record.begin);
    const std::size_t cell = needs_cell ? take_cell(peer) : 0;
    this->write_frame(frame, header_of(envelope, payload, cell), payload_in(frame, rank_, cell),
                      payload);
    records_.publish(transport_, to.box + alignment, to.sent, record);
    return true;
  }

  std::uint64_t completion_id(int peer, std::size_t bytes) {
    return bytes > max_inline() ? peers_[peer].cells_sent : 0;
  }
  bool has_completed(int peer, std::uint64_t completion_id) {
    return peers_[peer].cells_returned >= completion_id;
  }

  const Packet* next(Blocking blocking) {
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    current_key_ = arrival->key;
    if (current_key_ == queue_key) return receive_by_queue({arrival->value});
    const Inbox& from = inboxes_[current_key_ - 1];
    return packet_in(records_.announced(from.box + alignment, from.received, arrival->value),
                     from.source);
  }

  void consume(const Packet& packet) {
    const std::size_t cell = packet.header.cell;
    if (current_key_ != queue_key) {
      Inbox& from = inboxes_[current_key_ - 1];
      from.received = records_.place(from.received, cell != 0 ? 0 : packet.payload.size()).end;
      transport_.fence(seq_cst);
      transport_.store(word_at(from.box), from.received, release);
      watch(current_key_);
    }
    if (cell == 0) return;
    const CellId id = CellId::of(packet.source, cell);
    // A header with no cell number marks a returned cell.
    this->write_header(cells_.frame(id), Header{});
    cells_.enqueue(queue_of(packet.source), id);
  }

 private:
  using Cells = LinkedCells<T>;
  using QueueBase<T>::geometry_;
  using QueueBase<T>::parts_;
  using QueueBase<T>::poller_;
  using QueueBase<T>::rank_;
  using QueueBase<T>::transport_;

  /// The poller key of the linked queue. The boxes have the keys after it.
  static constexpr int queue_key = 0;

  struct Peer {
    std::size_t sends_by_queue = 0;
    std::byte* box = nullptr;
    std::uint64_t sent = 0;
    std::uint64_t acknowledged = 0;
    std::uint64_t cells_sent = 0;
    std::uint64_t cells_returned = 0;
  };

  struct Inbox {
    int source;
    std::byte* box;
    std::uint64_t received = 0;
  };

  typename Cells::Ends queue_of(int rank) const {
    return {word_at(parts_[rank]), word_at(parts_[rank] + tail_at)};
  }

  std::byte* payload_in(std::byte* frame, int sender, std::size_t cell) const {
    if (cell == 0) return frame + geometry_.header_bytes;
    return cells_.frame(CellId::of(sender, cell)) + geometry_.cell_header_bytes;
  }

  const Packet* packet_in(std::byte* frame, int source) {
    return this->arrived(source, payload_in(frame, source, this->read_header(frame).cell));
  }

  std::size_t take_cell(int peer) {
    const std::size_t cell = free_cells_.back();
    free_cells_.pop_back();
    receiver_of_cell_[cell] = peer;
    ++peers_[peer].cells_sent;
    return cell;
  }

  /// The packet that opens a box carries the box's number, counting from 1.
  void send_by_queue(int peer, Envelope envelope, ConstBytes payload) {
    Peer& to = peers_[peer];
    std::size_t opened = 0;
    if (++to.sends_by_queue == geometry_.box_threshold && boxes_owned_ < box_limit_ &&
        transport_.fetch_add(word_at(parts_[peer] + box_count_at), 1, relaxed) < box_limit_) {
      to.box = parts_[rank_] + box_at(geometry_, boxes_owned_);
      opened = ++boxes_owned_;
    }
    const std::size_t cell = take_cell(peer);
    const CellId id = CellId::of(rank_, cell);
    this->write_frame(cells_.frame(id), header_of(envelope, payload, cell, opened),
                      payload_in(nullptr, rank_, cell), payload);
    cells_.enqueue(queue_of(peer), id);
  }

  const Packet* receive_by_queue(CellId id) {
    cells_.dequeue(queue_of(rank_), id);
    const Packet* packet = packet_in(cells_.frame(id), id.owner());
    if (packet->header.cell == 0) {
      ++peers_[receiver_of_cell_[id.cell()]].cells_returned;
      free_cells_.push_back(id.cell());
      return nullptr;
    }
    if (const std::size_t opened = packet->header.extra; opened != 0) {
      inboxes_.push_back({id.owner(), parts_[id.owner()] + box_at(geometry_, opened - 1)});
      watch(static_cast<int>(inboxes_.size()));
    }
    return packet;
  }

  void watch(int key) {
    const Inbox& from = inboxes_[key - 1];
    poller_.watch(key, word_at(records_.at(from.box + alignment, from.received)),
                  RecordRing::empty);
  }

  std::size_t box_limit_;
  Cells cells_;
  RecordRing records_;
  PerPeer<Peer> peers_;
  std::vector<Inbox> inboxes_;
  std::size_t boxes_owned_ = 0;
  std::vector<std::size_t> free_cells_;
  std::vector<int> receiver_of_cell_;  // The peer to which each cell was sent.
  int current_key_ = queue_key;
};

}  // namespace shmsim
