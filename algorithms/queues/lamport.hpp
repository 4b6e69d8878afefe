// Lamport's ring (1977) for each pair: the sender advances one index and the receiver another.
//
// Each message costs two cache transfers in sequence: the sender's index, and then the slot. The
// receiver scans one index for each peer.
#pragma once

#include "shmsim/algorithms/queues/pair_queue.hpp"

namespace shmsim {

inline PairLayout lamport_layout(const Messaging& messaging) {
  const Geometry& geometry = messaging.geometry;
  return {padded_word_bytes + geometry.slots * geometry.slot_bytes};
}

inline QueueDesign lamport_design() {
  return {.name = "lamport",
          .summary = "A ring for each pair, with an index for each side",
          .geometry = {.slots = 16, .slot_bytes = 2 * kib, .header_bytes = 24},
          .part_bytes = pair_part_bytes<lamport_layout>};
}

template <Transport T>
class LamportQueue : public PairQueue<T> {
 public:
  LamportQueue(T& transport, const Messaging& messaging)
      : PairQueue<T>(transport, messaging, lamport_layout(messaging)), slots_(messaging.geometry) {
    for (int peer = 0; peer < this->ranks_; ++peer) watch(peer, 0);
  }

  std::size_t max_payload(PacketKind /*kind*/) const { return this->slot_payload_bytes(); }
  std::size_t max_inline() const { return max_payload({}); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    std::uint64_t& sent = counts_[peer].sent;
    if (!this->has_consumed(peer, freed_by(sent + 1, geometry_.slots))) return false;
    std::byte* ring = this->ring_to(peer);
    std::byte* slot = slots_.at(ring + padded_word_bytes, sent);
    this->write_frame(slot, header_of(envelope, payload), slot + geometry_.header_bytes, payload);
    this->transport_.store(word_at(ring), ++sent, release);
    return true;
  }

  const Packet* next(Blocking blocking) {
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    const int peer = arrival->key;
    return this->packet_in(
        slots_.at(this->ring_from(peer) + padded_word_bytes, counts_[peer].received), peer);
  }

  void consume(const Packet& packet) {
    const std::uint64_t received = ++counts_[packet.source].received;
    this->publish_consumed(packet.source, received);
    watch(packet.source, received);
  }

 private:
  using PairQueue<T>::counts_;
  using PairQueue<T>::geometry_;

  void watch(int peer, std::uint64_t received) {
    this->poller_.watch(peer, word_at(this->ring_from(peer)), received);
  }

  Slots slots_;
};

}  // namespace shmsim
