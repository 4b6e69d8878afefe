// MPICH's design: one linked queue for each receiver, of cells that belong to their senders.
//
// All senders contend for the receiver's tail. The receiver polls a single word, and returns each
// cell through its owner's free queue, which is of the same kind.
//
// With `receiver_cells`, as in MPICH 5, a sender that shares no L3 or no NUMA node with the
// receiver takes a cell from a second set of the receiver's, and fills it with streaming stores.
#pragma once

#include <vector>

#include "shmsim/algorithms/queues/linked_cells.hpp"

namespace shmsim {

struct NemesisLayout {
  static constexpr std::size_t inbox_at = 0;
  static constexpr std::size_t free_at = 2 * padded_word_bytes;
  static constexpr std::size_t second_free_at = 4 * padded_word_bytes;
  static constexpr std::size_t cells_at = 6 * padded_word_bytes;

  static std::size_t all_cells(const Geometry& geometry) {
    return geometry.receiver_cells ? 2 * geometry.cells : geometry.cells;
  }
  static std::size_t part_bytes(const Messaging& messaging, int /*ranks*/) {
    const Geometry& geometry = messaging.geometry;
    return cells_at + all_cells(geometry) * round_up(geometry.cell_bytes, line_bytes);
  }
};

inline QueueDesign nemesis_design() {
  return {.name = "nemesis",
          .summary = "MPICH's: a linked queue for each receiver; cells return to their owner",
          .geometry = {.cells = 64, .cell_bytes = 16 * kib, .cell_header_bytes = 96},
          .part_bytes = NemesisLayout::part_bytes,
          .carries_trains = true};
}

template <Transport T>
class NemesisQueue : public QueueBase<T>, NemesisLayout {
 public:
  NemesisQueue(T& transport, const Messaging& messaging)
      : QueueBase<T>(transport, messaging, 1),
        cells_(transport, this->parts_, cells_at, geometry_) {
    for (std::size_t cell = 1; cell <= all_cells(geometry_); ++cell) {
      free_cell(CellId::of(rank_, cell));
    }
    if (geometry_.receiver_cells) find_distant_peers();
    this->poller_.watch(0, queue(rank_, inbox_at).head, Cells::nothing);
  }

  std::size_t max_payload(PacketKind /*kind*/) const {
    return geometry_.cell_bytes - geometry_.cell_header_bytes;
  }
  /// The largest payload that fits in the cache line where the header ends.
  std::size_t max_inline() const { return line_bytes - geometry_.cell_header_bytes % line_bytes; }

  bool try_send(int peer, Envelope envelope, ConstBytes payload) {
    const bool distant = geometry_.receiver_cells && is_distant_[peer];
    const CellId id = distant ? take_cell_of(peer) : take_cell(rank_, free_at);
    if (id.bits == Cells::nothing) return false;
    std::byte* frame = cells_.frame(id);
    std::byte* payload_at = frame + geometry_.cell_header_bytes;
    const Header header = header_of(envelope, payload, 0, rank_);
    if (distant && payload.size() > most_unstreamed) {
      this->transport_.copy(payload_at, payload, Stores::streaming);
      this->write_header(frame, header);
    } else {
      this->write_frame(frame, header, payload_at, payload);
    }
    cells_.enqueue(queue(peer, inbox_at), id);
    return true;
  }

  const Packet* next(Blocking blocking) {
    const auto arrival = this->next_arrival(blocking);
    if (!arrival) return nullptr;
    current_ = {arrival->value};
    cells_.dequeue(queue(rank_, inbox_at), current_);
    const std::byte* frame = cells_.frame(current_);
    const int source = this->read_header(frame).extra;
    return this->arrived(source, frame + geometry_.cell_header_bytes);
  }

  void consume(const Packet& /*packet*/) { free_cell(current_); }

 private:
  using Cells = LinkedCells<T>;
  using QueueBase<T>::geometry_;
  using QueueBase<T>::rank_;

  static constexpr std::size_t most_unstreamed = 256;

  typename Cells::Ends queue(int rank, std::size_t at) const {
    std::byte* head = this->parts_[rank] + at;
    return {word_at(head), word_at(head + padded_word_bytes)};
  }

  void find_distant_peers() {
    const Group node = local_ranks_of(this->transport_);
    const Location own = this->transport_.location(node.job_rank(rank_));
    for (int peer = 0; peer < node.size(); ++peer) {
      const Location other = this->transport_.location(node.job_rank(peer));
      is_distant_.push_back(own.l3 != other.l3 || own.numa != other.numa);
    }
  }

  /// Returns no cell if that free queue is empty.
  CellId take_cell(int owner, std::size_t at) {
    const auto free_cells = queue(owner, at);
    const CellId id{this->transport_.load(free_cells.head, acquire)};
    if (id.bits == Cells::nothing) {
      this->wait_for_space(owner, free_cells.head, Cells::nothing);
    } else {
      cells_.dequeue(free_cells, id);
    }
    return id;
  }

  /// Senders compete for these cells. MPICH's compare-exchange on the head can succeed wrongly if
  /// the cell has been used and freed meanwhile. A lock in the head's line moves the same lines.
  [[gnu::noinline]] CellId take_cell_of(int peer) {
    Word* lock = queue(peer, second_free_at).head + 1;
    while (this->transport_.exchange(lock, 1, acquire) == 1) this->transport_.wait_while(lock, 1);
    const CellId id = take_cell(peer, second_free_at);
    this->transport_.store(lock, 0, release);
    return id;
  }

  void free_cell(CellId id) {
    cells_.enqueue(queue(id.owner(), id.cell() > geometry_.cells ? second_free_at : free_at), id);
  }

  Cells cells_;
  std::vector<bool> is_distant_;  // Empty without `receiver_cells`.
  CellId current_{};
};

}  // namespace shmsim
