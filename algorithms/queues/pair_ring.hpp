// Our own design: a short ring of one-line slots for each pair, and cells for larger payload.
//
// Flag, header and a small payload share a line, which only the sender writes: the flag counts
// laps, so nobody clears it, and acknowledgements ride on packets going the other way. A receiver
// scans only the peers from which it awaits something, so its cost does not grow with the job, and
// early messages wait in their ring without a copy. A sender that runs out of space rings the
// receiver's doorbell, which makes it drain that ring whatever it is waiting for.
#pragma once

#include "shmsim/algorithms/queues/pair_queue.hpp"

namespace shmsim {

inline PairLayout pair_ring_layout(const Messaging& messaging) {
  const Geometry& geometry = messaging.geometry;
  return {geometry.slots * geometry.slot_bytes, geometry.cells, geometry.cell_bytes};
}

struct PairRingCounts : PairCounts {
  std::uint64_t acks_sent = 0;      ///< The packets that this rank has acknowledged in its headers.
  std::uint64_t acks_received = 0;  ///< The packets that the peer has acknowledged in its headers.
  std::uint64_t sent_at_doorbell =
      0;  ///< The value of `sent` when the peer's doorbell was last rung.
  bool expected = false;
};

inline QueueDesign pair_ring_design() {
  return {.name = "pair_ring",
          .summary = "Ours: one-line slots for each pair; only awaited peers are scanned",
          .geometry = {.slots = 16,
                       .slot_bytes = 64,
                       .cells = 32,
                       .cell_bytes = 8 * kib,
                       .header_bytes = 24},
          .part_bytes = pair_part_bytes<pair_ring_layout>,
          .carries_trains = true};
}

template <Transport T>
class PairRingQueue : public PairQueue<T, PairRingCounts> {
 public:
  PairRingQueue(T& transport, const Messaging& messaging)
      : Base(transport, messaging, pair_ring_layout(messaging)), slots_(messaging.geometry) {
    poller_.watch(doorbell_key(), this->spare_word(rank_), 0);
  }

  std::size_t max_payload(PacketKind /*kind*/) const { return geometry_.cell_bytes; }
  std::size_t max_inline() const { return this->slot_payload_bytes(); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    auto& counts = counts_[peer];
    const std::uint64_t needed = freed_by(counts.sent + 1, geometry_.slots);
    if (!this->has_consumed(peer, needed)) [[unlikely]] {
      ring_doorbell(peer, needed);
      return false;
    }
    std::byte* slot = slots_.at(this->ring_to(peer), counts.sent);
    std::byte* payload_at = slot + geometry_.header_bytes;
    std::size_t cell = 0;
    if (payload.size() > max_inline()) {
      cell = this->take_cell(peer, counts.sent + 1);
      if (cell == 0) [[unlikely]] {
        for (const auto& used : this->cells_in_use()) ring_doorbell(used.peer, used.until);
        return false;
      }
      payload_at = this->cell_of(rank_, cell);
    }
    this->write_frame(slot, header_of(envelope, payload, cell, acknowledge(counts)), payload_at,
                      payload);
    transport_.store(word_at(slot), slots_.lap(counts.sent++) + 1, release);
    return true;
  }

  void expect(int peer, bool expected) {
    if (peer != any_source) {
      counts_[peer].expected = expected;
      update_watch(peer);
      return;
    }
    expects_anyone_ = expected;
    for (int rank = 0; rank < ranks_; ++rank) update_watch(rank);
  }

  const Packet* next(Blocking blocking) {
    for (; !to_drain_.empty(); to_drain_.pop_back()) {
      const auto [flag, idle] = next_flag(to_drain_.back());
      if (transport_.load(flag, acquire) != idle) return oldest_from(to_drain_.back());
    }
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    if (arrival->key != doorbell_key()) return oldest_from(arrival->key);
    answer_doorbell();
    return nullptr;
  }

  void consume(const Packet& packet) {
    auto& counts = counts_[packet.source];
    counts.acks_received += packet.header.extra;
    counts.acknowledged = std::max(counts.acknowledged, counts.acks_received);
    this->publish_consumed(packet.source, ++counts.received);
    update_watch(packet.source);
  }

 private:
  using Base = PairQueue<T, PairRingCounts>;
  using Base::counts_;
  using Base::geometry_;
  using Base::poller_;
  using Base::rank_;
  using Base::ranks_;
  using Base::transport_;

  /// Ranks that are this far apart share a bit of the doorbell.
  static constexpr int doorbell_bits = 64;

  int doorbell_key() const { return ranks_; }

  std::pair<const Word*, std::uint64_t> next_flag(int peer) {
    const std::uint64_t received = counts_[peer].received;
    return {word_at(slots_.at(this->ring_from(peer), received)), slots_.lap(received)};
  }

  const Packet* oldest_from(int peer) {
    return this->packet_in(slots_.at(this->ring_from(peer), counts_[peer].received), peer);
  }

  void update_watch(int peer) {
    if (!counts_[peer].expected && !expects_anyone_) {
      poller_.forget(peer);
      return;
    }
    const auto [flag, idle] = next_flag(peer);
    poller_.watch(peer, flag, idle);
  }

  /// Returns how many more packets the next header acknowledges, and counts them as acknowledged.
  static std::uint64_t acknowledge(PairRingCounts& counts) {
    const std::uint64_t count =
        std::min<std::uint64_t>(counts.received - counts.acks_sent, UINT16_MAX);
    counts.acks_sent += count;
    return count;
  }

  /// Asks the peer to drain this rank's ring. One request covers all packets sent before it, so it
  /// is not repeated for those.
  void ring_doorbell(int peer, std::uint64_t needed) {
    auto& counts = counts_[peer];
    if (counts.sent_at_doorbell >= needed) return;
    counts.sent_at_doorbell = counts.sent;
    const std::uint64_t bit = std::uint64_t{1} << (rank_ % doorbell_bits);
    for (std::uint64_t expected = 0;;) {
      const std::uint64_t found =
          transport_.compare_exchange(this->spare_word(peer), expected, expected | bit, acq_rel);
      if (found == expected) return;
      expected = found;
    }
  }

  void answer_doorbell() {
    const std::uint64_t bits = transport_.exchange(this->spare_word(rank_), 0, acq_rel);
    for (int peer = 0; peer < ranks_; ++peer) {
      if ((bits >> (peer % doorbell_bits) & 1) != 0) to_drain_.push_back(peer);
    }
  }

  Slots slots_;
  bool expects_anyone_ = false;
  std::vector<int> to_drain_;
};

}  // namespace shmsim
