// UCX's design: one ring of slots for each receiver, shared by all senders.
//
// A sender claims a slot by compare-exchange on the ring's head, whose line therefore moves from
// sender to sender. Each slot has a cell for larger payload. The receiver polls a single flag, and
// publishes its tail twice a lap.
#pragma once

#include "shmsim/algorithms/per_peer.hpp"
#include "shmsim/algorithms/queues/queue.hpp"

namespace shmsim {

struct SlotRingDesign {
  static constexpr std::size_t head_at = 0;
  static constexpr std::size_t tail_at = padded_word_bytes;
  static constexpr std::size_t slots_at = 2 * padded_word_bytes;

  static std::size_t cell_at(const Geometry& geometry, std::size_t slot) {
    return slots_at + round_up(geometry.slots * geometry.slot_bytes, line_bytes) +
           slot * round_up(geometry.cell_bytes, line_bytes);
  }
  static std::size_t part_bytes(const Geometry& geometry, int /*ranks*/) {
    return cell_at(geometry, geometry.slots);
  }
};

template <Transport T>
class SlotRingQueue : public QueueBase<T>, SlotRingDesign {
 public:
  SlotRingQueue(T& transport, const Messaging& messaging)
      : QueueBase<T>(transport, messaging, part_bytes(messaging.geometry, ranks_on_node(transport)),
                     1),
        slots_(messaging.geometry),
        known_tails_(ranks_on_node(transport)) {
    watch();
  }

  std::size_t max_payload(PacketKind /*kind*/) const { return geometry_.cell_bytes; }
  std::size_t max_inline() const { return this->slot_payload_bytes(); }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    Word* head = word_at(parts_[peer] + head_at);
    const Word* tail = word_at(parts_[peer] + tail_at);
    std::uint64_t claimed = transport_.load(head, relaxed);
    while (true) {
      const std::uint64_t needed = freed_by(claimed + 1, geometry_.slots);
      if (!this->has_reached(peer, tail, known_tails_[peer], needed)) return false;
      const std::uint64_t found = transport_.compare_exchange(head, claimed, claimed + 1, relaxed);
      if (found == claimed) break;
      claimed = found;
    }
    std::byte* slot = slot_of(peer, claimed);
    // UCX has to read the slot to learn where its cell is.
    if (payload.size() > max_inline()) transport_.load(word_at(slot), relaxed);
    this->write_frame(slot, header_of(envelope, payload, 0, rank_),
                      payload_of(peer, claimed, payload.size()), payload);
    transport_.store(word_at(slot), slots_.lap(claimed) + 1, release);
    return true;
  }

  std::optional<Packet> next(Patience patience) {
    if (!this->next_arrival(patience)) return std::nullopt;
    const Header header = this->read_header(slot_of(rank_, received_));
    return Packet{header.extra, header, {payload_of(rank_, received_, header.bytes), header.bytes}};
  }

  void consume(const Packet& /*packet*/) {
    if (++received_ % divide_up(geometry_.slots, 2) == 0) {
      transport_.store(word_at(parts_[rank_] + tail_at), received_, release);
    }
    watch();
  }

 private:
  using QueueBase<T>::geometry_;
  using QueueBase<T>::parts_;
  using QueueBase<T>::rank_;
  using QueueBase<T>::transport_;

  std::byte* slot_of(int rank, std::uint64_t count) const {
    return slots_.at(parts_[rank] + slots_at, count);
  }

  std::byte* payload_of(int rank, std::uint64_t count, std::size_t bytes) const {
    return bytes <= max_inline() ? slot_of(rank, count) + geometry_.header_bytes
                                 : parts_[rank] + cell_at(geometry_, count % geometry_.slots);
  }

  void watch() {
    this->poller_.watch(0, word_at(slot_of(rank_, received_)), slots_.lap(received_));
  }

  Slots slots_;
  PerPeer<std::uint64_t> known_tails_;
  std::uint64_t received_ = 0;
};

}  // namespace shmsim
