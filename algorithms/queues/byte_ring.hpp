// MVAPICH2's design: a large ring for each pair, with records that are not aligned to cache lines.
//
// An eager message is stored whole in the ring. The data of a two-copy rendezvous goes through the
// sender's cells. The receiver scans one flag for each peer, and publishes its position after every
// record.
#pragma once

#include "shmsim/algorithms/queues/pair_queue.hpp"
#include "shmsim/algorithms/queues/record_ring.hpp"

namespace shmsim {

inline PairLayout byte_ring_layout(const Messaging& messaging) {
  const Geometry& geometry = messaging.geometry;
  return {geometry.ring_bytes, geometry.cells, geometry.cell_bytes};
}

inline QueueDesign byte_ring_design() {
  return {
      .name = "byte_ring",
      .summary = "MVAPICH2's: a large ring of packed records for each pair",
      .geometry = {.ring_bytes = 64 * kib, .cells = 128, .cell_bytes = 8 * kib, .header_bytes = 40},
      .part_bytes = pair_part_bytes<byte_ring_layout>,
      .carries_trains = true};
}

template <Transport T>
class ByteRingQueue : public PairQueue<T> {
 public:
  ByteRingQueue(T& transport, const Messaging& messaging)
      : PairQueue<T>(transport, messaging, byte_ring_layout(messaging)),
        records_(geometry_.ring_bytes, geometry_.header_bytes, alignof(Word)) {
    for (int peer = 0; peer < this->ranks_; ++peer) watch(peer, 0);
  }

  std::size_t max_payload(PacketKind kind) const {
    return kind == PacketKind::data ? geometry_.cell_bytes : records_.max_payload();
  }
  /// The largest payload that can share a cache line with its header.
  std::size_t max_inline() const { return line_bytes - geometry_.header_bytes % line_bytes; }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    const bool in_cell = envelope.kind() == PacketKind::data;
    std::uint64_t& sent = counts_[peer].sent;
    const auto record = records_.place(sent, in_cell ? 0 : payload.size());
    if (!this->has_consumed(peer, records_.freed_for(record))) return false;
    const std::size_t cell = in_cell ? this->take_cell(peer, record.end) : 0;
    if (in_cell && cell == 0) return false;

    std::byte* frame = records_.at(this->ring_to(peer), record.begin);
    this->write_frame(frame, header_of(envelope, payload, cell),
                      in_cell ? this->cell_of(this->rank_, cell) : frame + geometry_.header_bytes,
                      payload);
    records_.publish(this->transport_, this->ring_to(peer), sent, record);
    return true;
  }

  const Packet* next(Blocking blocking) {
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    const int peer = arrival->key;
    return this->packet_in(
        records_.announced(this->ring_from(peer), counts_[peer].received, arrival->value), peer);
  }

  void consume(const Packet& packet) {
    std::uint64_t& received = counts_[packet.source].received;
    received = records_.place(received, packet.header.cell != 0 ? 0 : packet.payload.size()).end;
    this->publish_consumed(packet.source, received);
    watch(packet.source, received);
  }

 private:
  using PairQueue<T>::counts_;
  using PairQueue<T>::geometry_;

  void watch(int peer, std::uint64_t position) {
    this->poller_.watch(peer, word_at(records_.at(this->ring_from(peer), position)),
                        RecordRing::empty);
  }

  RecordRing records_;
};

}  // namespace shmsim
