// Our own design: a short ring of one-line slots for each pair, and cells for larger payload.
//
// Flag, header and a small payload share a line, which only the sender writes: the flag counts
// laps, so nobody clears it, and acknowledgements ride on packets going the other way. A receiver
// scans only the peers from which it awaits something, so its cost does not grow with the job, and
// early messages wait in their ring without a copy. A sender that runs out of room rings the
// receiver's bell, which makes it drain that ring whatever it is waiting for.
#pragma once

#include "shmsim/algorithms/endpoint.hpp"
#include "shmsim/algorithms/queues/pair_queue.hpp"

namespace shmsim {

inline PairLayout pair_ring_layout(const Geometry& geometry) {
  return {geometry.slots * geometry.slot_bytes, geometry.cells, geometry.cell_bytes};
}

struct PairRingCounts : PairCounts {
  std::uint64_t told = 0;     ///< The packets that this rank has acknowledged in its headers.
  std::uint64_t heard = 0;    ///< The packets that the peer has acknowledged in its headers.
  std::uint64_t rung_at = 0;  ///< The value of `sent` when the peer's bell was last rung.
  bool expected = false;
};

template <Transport T>
class PairRingQueue : public PairQueue<T, PairRingCounts> {
 public:
  PairRingQueue(T& transport, const Messaging& messaging)
      : Base(transport, messaging, pair_ring_layout(messaging.geometry)),
        slots_(messaging.geometry) {
    poller_.watch(bell_key(), this->spare_word(rank_), 0);
  }

  std::size_t max_payload(PacketKind /*kind*/) const { return geometry_.cell_bytes; }
  std::size_t max_inline() const { return this->slot_payload_bytes(); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    auto& counts = counts_[peer];
    const std::uint64_t needed = freed_by(counts.sent + 1, geometry_.slots);
    if (!this->has_consumed(peer, needed)) [[unlikely]] {
      ring_bell(peer, needed);
      return false;
    }
    std::byte* slot = slots_.at(this->ring_to(peer), counts.sent);
    std::byte* payload_at = slot + geometry_.header_bytes;
    std::size_t cell = 0;
    if (payload.size() > max_inline()) {
      cell = this->borrow_cell(peer, counts.sent + 1);
      if (cell == 0) [[unlikely]] {
        for (const auto& loan : this->loans()) ring_bell(loan.peer, loan.until);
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
    for (int anyone = 0; anyone < ranks_; ++anyone) update_watch(anyone);
  }

  const Packet* next(Patience patience) {
    for (; !ringing_.empty(); ringing_.pop_back()) {
      const auto [flag, idle] = next_flag(ringing_.back());
      if (transport_.load(flag, acquire) != idle) return oldest_from(ringing_.back());
    }
    const auto arrival = this->next_arrival(patience);
    if (!arrival) return nullptr;
    if (arrival->key != bell_key()) return oldest_from(arrival->key);
    answer_bell();
    return nullptr;
  }

  void consume(const Packet& packet) {
    auto& counts = counts_[packet.source];
    counts.heard += packet.header.extra;
    counts.acknowledged = std::max(counts.acknowledged, counts.heard);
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

  /// Ranks that are this far apart share a bit of the bell.
  static constexpr int bell_bits = 64;

  int bell_key() const { return ranks_; }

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
    const std::uint64_t news = std::min<std::uint64_t>(counts.received - counts.told, UINT16_MAX);
    counts.told += news;
    return news;
  }

  /// Asks the peer to drain this rank's ring. One request covers all packets sent before it, so it
  /// is not repeated for those.
  void ring_bell(int peer, std::uint64_t needed) {
    auto& counts = counts_[peer];
    if (counts.rung_at >= needed) return;
    counts.rung_at = counts.sent;
    const std::uint64_t bit = std::uint64_t{1} << (rank_ % bell_bits);
    for (std::uint64_t expected = 0;;) {
      const std::uint64_t found =
          transport_.compare_exchange(this->spare_word(peer), expected, expected | bit, acq_rel);
      if (found == expected) return;
      expected = found;
    }
  }

  void answer_bell() {
    const std::uint64_t bits = transport_.exchange(this->spare_word(rank_), 0, acq_rel);
    for (int peer = 0; peer < ranks_; ++peer) {
      if ((bits >> (peer % bell_bits) & 1) != 0) ringing_.push_back(peer);
    }
  }

  Slots slots_;
  bool expects_anyone_ = false;
  std::vector<int> ringing_;
};

}  // namespace shmsim
