// FastForward (Giacomoni, Moseley and Vachharajani, 2008) for each pair: no shared index, but a
// flag in each slot, which the sender sets and the receiver clears.
//
// Only the slot moves between the caches, but it moves in both directions. The receiver scans one
// slot for each peer.
#pragma once

#include "shmsim/algorithms/queues/pair_queue.hpp"

namespace shmsim {

inline PairLayout fastforward_layout(const Messaging& messaging) {
  const Geometry& geometry = messaging.geometry;
  return {geometry.slots * geometry.slot_bytes};
}

inline QueueDesign fastforward_design() {
  return {.name = "fastforward",
          .summary = "A ring for each pair, with a flag in each slot that the receiver clears",
          .geometry = {.slots = 16, .slot_bytes = 2 * kib, .header_bytes = 24},
          .part_bytes = pair_part_bytes<fastforward_layout>};
}

template <Transport T>
class FastForwardQueue : public PairQueue<T> {
 public:
  FastForwardQueue(T& transport, const Messaging& messaging)
      : PairQueue<T>(transport, messaging, fastforward_layout(messaging)),
        slots_(messaging.geometry) {
    for (int peer = 0; peer < this->ranks_; ++peer) {
      this->poller_.watch(peer, word_at(this->ring_from(peer)), empty);
    }
  }

  std::size_t max_payload(PacketKind /*kind*/) const { return this->slot_payload_bytes(); }
  std::size_t max_inline() const { return max_payload({}); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    std::uint64_t& sent = counts_[peer].sent;
    std::byte* slot = slots_.at(this->ring_to(peer), sent);
    if (transport_.load(word_at(slot), acquire) == full) {
      this->wait_for_space(peer, word_at(slot), full);
      return false;
    }
    this->write_frame(slot, header_of(envelope, payload), slot + geometry_.header_bytes, payload);
    transport_.store(word_at(slot), full, release);
    ++sent;
    return true;
  }

  const Packet* next(Blocking blocking) {
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    return this->packet_in(oldest_from(arrival->key), arrival->key);
  }

  void consume(const Packet& packet) {
    transport_.store(word_at(oldest_from(packet.source)), empty, release);
    ++counts_[packet.source].received;
    this->poller_.watch(packet.source, word_at(oldest_from(packet.source)), empty);
  }

 private:
  using PairQueue<T>::counts_;
  using PairQueue<T>::geometry_;
  using PairQueue<T>::transport_;

  static constexpr std::uint64_t empty = 0;
  static constexpr std::uint64_t full = 1;

  std::byte* oldest_from(int peer) {
    return slots_.at(this->ring_from(peer), counts_[peer].received);
  }

  Slots slots_;
};

}  // namespace shmsim
