// UCX's design: one ring of slots for each receiver, shared by all senders.
//
// A sender claims a slot by compare-exchange on the ring's head, whose line therefore moves from
// sender to sender. Each slot has a cell for larger payload. The receiver polls a single flag, and
// publishes its tail twice a lap. It keeps an unexpected payload by giving the slot a spare cell.
#pragma once

#include "shmsim/algorithms/queues/queue.hpp"
#include "shmsim/algorithms/transport/group.hpp"

namespace shmsim {

struct SlotRingLayout {
  static constexpr std::size_t head_at = 0;
  static constexpr std::size_t tail_at = padded_word_bytes;
  static constexpr std::size_t slots_at = 2 * padded_word_bytes;

  /// A slot's word at this offset locates its cell in the receiver's part. 0 means the slot's
  /// original cell.
  static constexpr std::size_t cell_word_at = round_up(min_header_bytes, sizeof(Word));
  static constexpr std::size_t least_header_bytes = cell_word_at + sizeof(Word);

  static std::size_t cell_at(const Geometry& geometry, std::size_t cell) {
    return slots_at + round_up(geometry.slots * geometry.slot_bytes, line_bytes) +
           cell * round_up(sizeof(Envelope) + geometry.cell_bytes, line_bytes);
  }
  static std::size_t part_bytes(const Messaging& messaging, int /*ranks*/) {
    const Geometry& geometry = messaging.geometry;
    return cell_at(geometry, geometry.slots + geometry.cells);
  }
};

inline QueueDesign slot_ring_design() {
  return {.name = "slot_ring",
          .summary = "UCX's: a ring for each receiver, whose slots are claimed by compare-exchange",
          .geometry = {.slots = 64,
                       .slot_bytes = 128,
                       .cells = 512,
                       .cell_bytes = 8248,
                       .header_bytes = 36},
          .part_bytes = SlotRingLayout::part_bytes,
          .carries_trains = true,
          .least_header_bytes = SlotRingLayout::least_header_bytes};
}

template <Transport T>
class SlotRingQueue : public QueueBase<T>, SlotRingLayout {
 public:
  SlotRingQueue(T& transport, const Messaging& messaging)
      : QueueBase<T>(transport, messaging, 1),
        slots_(messaging.geometry),
        known_tails_(this->ranks_) {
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
    std::byte* payload_at = slot + geometry_.header_bytes;
    if (payload.size() > max_inline()) {
      std::byte* cell = cell_of(peer, claimed);
      write(transport_, cell, envelope);
      payload_at = cell + sizeof(Envelope);
    }
    this->write_frame(slot, header_of(envelope, payload, 0, rank_), payload_at, payload);
    transport_.store(word_at(slot), slots_.lap(claimed) + 1, release);
    return true;
  }

  const Packet* next(Blocking blocking) {
    if (!this->next_arrival(blocking)) return nullptr;
    const std::byte* slot = slot_of(rank_, received_);
    Header& header = this->read_header(slot);
    const std::byte* payload = slot + geometry_.header_bytes;
    if (header.bytes > max_inline()) {
      // The envelope travels with the payload, so its line is needed before the copy can start.
      const std::byte* cell = cell_of(rank_, received_);
      header.envelope = read<Envelope>(transport_, cell);
      payload = cell + sizeof(Envelope);
    }
    return this->arrived(header.extra, payload);
  }

  bool detach(const Packet& packet) {
    if (packet.payload.size() <= max_inline()) return false;
    if (spares_.empty()) {
      if (spares_used_ == geometry_.cells) return false;
      spares_.push_back(cell_at(geometry_, geometry_.slots + spares_used_++));
    }
    transport_.store(word_at(slot_of(rank_, received_) + cell_word_at), spares_.back(), relaxed);
    spares_.pop_back();
    return true;
  }

  void free_detached(ConstBytes payload) {
    spares_.push_back(payload.data() - sizeof(Envelope) - parts_[rank_]);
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

  std::byte* cell_of(int rank, std::uint64_t count) const {
    const std::size_t cell = transport_.load(word_at(slot_of(rank, count) + cell_word_at), relaxed);
    return parts_[rank] + (cell != 0 ? cell : cell_at(geometry_, count % geometry_.slots));
  }

  void watch() {
    this->poller_.watch(0, word_at(slot_of(rank_, received_)), slots_.lap(received_));
  }

  Slots slots_;
  PerPeer<std::uint64_t> known_tails_;
  std::vector<std::size_t> spares_;  // The offsets of the spare cells that have been given back.
  std::size_t spares_used_ = 0;
  std::uint64_t received_ = 0;
};

}  // namespace shmsim
