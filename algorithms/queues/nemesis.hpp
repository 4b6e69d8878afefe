// MPICH's design: one linked queue for each receiver, of cells that belong to their senders.
//
// All senders contend for the receiver's tail. The receiver polls a single word, and returns each
// cell through its owner's free queue, which is of the same kind.
#pragma once

#include "shmsim/algorithms/queues/linked_cells.hpp"

namespace shmsim {

struct NemesisLayout {
  static constexpr std::size_t inbox_at = 0;
  static constexpr std::size_t free_at = 2 * padded_word_bytes;
  static constexpr std::size_t cells_at = 4 * padded_word_bytes;

  static std::size_t part_bytes(const Geometry& geometry, int /*ranks*/) {
    return cells_at + geometry.cells * round_up(geometry.cell_bytes, line_bytes);
  }
};

inline constexpr QueueDesign nemesis_design{
    "nemesis",
    "MPICH's: a linked queue for each receiver; cells return to their owner",
    {.cells = 64, .cell_bytes = 16 * kib, .cell_header_bytes = 96},
    NemesisLayout::part_bytes};

template <Transport T>
class NemesisQueue : public QueueBase<T>, NemesisLayout {
 public:
  NemesisQueue(T& transport, const Messaging& messaging)
      : QueueBase<T>(transport, messaging, part_bytes(messaging.geometry, ranks_on_node(transport)),
                     1),
        cells_(transport, this->parts_, cells_at, geometry_) {
    for (std::size_t cell = 1; cell <= geometry_.cells; ++cell) {
      cells_.enqueue(queue(rank_, free_at), CellId::of(rank_, cell));
    }
    this->poller_.watch(0, queue(rank_, inbox_at).head, Cells::nothing);
  }

  std::size_t max_payload(PacketKind /*kind*/) const {
    return geometry_.cell_bytes - geometry_.cell_header_bytes;
  }
  /// The largest payload that fits in the cache line where the header ends.
  std::size_t max_inline() const { return line_bytes - geometry_.cell_header_bytes % line_bytes; }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    const auto free_cells = queue(rank_, free_at);
    const CellId id{this->transport_.load(free_cells.head, acquire)};
    if (id.bits == Cells::nothing) {
      this->wait_for_space(rank_, free_cells.head, Cells::nothing);
      return false;
    }
    cells_.dequeue(free_cells, id);
    std::byte* frame = cells_.frame(id);
    this->write_frame(frame, header_of(envelope, payload), frame + geometry_.cell_header_bytes,
                      payload);
    cells_.enqueue(queue(peer, inbox_at), id);
    return true;
  }

  const Packet* next(Blocking blocking) {
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    current_ = {arrival->value};
    cells_.dequeue(queue(rank_, inbox_at), current_);
    const std::byte* frame = cells_.frame(current_);
    this->read_header(frame);
    return this->arrived(current_.owner(), frame + geometry_.cell_header_bytes);
  }

  void consume(const Packet& packet) { cells_.enqueue(queue(packet.source, free_at), current_); }

 private:
  using Cells = LinkedCells<T>;
  using QueueBase<T>::geometry_;
  using QueueBase<T>::rank_;

  typename Cells::Ends queue(int rank, std::size_t at) const {
    std::byte* head = this->parts_[rank] + at;
    return {word_at(head), word_at(head + padded_word_bytes)};
  }

  Cells cells_;
  CellId current_{};
};

}  // namespace shmsim
