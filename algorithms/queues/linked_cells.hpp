// Linked queues of cells with many producers and one consumer, as in Nemesis (Buntinas, Mercier and
// Gropp, 2006). A producer atomically swaps its cell into the tail, and then links the previous
// tail to it.
#pragma once

#include "shmsim/algorithms/queues/queue.hpp"

namespace shmsim {

/// Identifies a cell of any rank in a link. It is never 0, because 0 ends a list.
struct CellId {
  std::uint64_t bits;

  static CellId of(int owner, std::size_t cell) { return {owner * (max_cells + 1) + cell}; }
  int owner() const { return static_cast<int>(bits / (max_cells + 1)); }
  /// The cell's number among those of its owner, counting from 1.
  std::size_t cell() const { return bits % (max_cells + 1); }
};

template <Transport T>
class LinkedCells {
 public:
  struct Ends {
    Word* head;
    Word* tail;
  };
  static constexpr std::uint64_t nothing = 0;

  /// Each rank's cells start at `cells_at` in its part.
  LinkedCells(T& transport, const SharedParts<T>& parts, std::size_t cells_at,
              const Geometry& geometry)
      : transport_(transport),
        parts_(parts),
        cells_at_(cells_at),
        stride_(round_up(geometry.cell_bytes, line_bytes)) {}

  std::byte* frame(CellId id) const {
    return parts_[id.owner()] + cells_at_ + (id.cell() - 1) * stride_;
  }
  Word* link(CellId id) const { return word_at(frame(id)); }

  void enqueue(Ends queue, CellId id) {
    transport_.store(link(id), nothing, relaxed);
    const std::uint64_t previous = transport_.exchange(queue.tail, id.bits, acq_rel);
    transport_.store(previous == nothing ? queue.head : link({previous}), id.bits, release);
  }

  /// Unlinks `first`, which the consumer has found at the head.
  void dequeue(Ends queue, CellId first) {
    const std::uint64_t second = transport_.load(link(first), acquire);
    transport_.store(queue.head, second, relaxed);
    if (second != nothing) return;
    if (transport_.compare_exchange(queue.tail, first.bits, nothing, acq_rel) == first.bits) return;
    // A producer has swapped the tail, and is about to link its cell.
    transport_.store(queue.head, transport_.wait_while(link(first), nothing), relaxed);
  }

 private:
  T& transport_;
  const SharedParts<T>& parts_;
  std::size_t cells_at_;
  std::size_t stride_;
};

}  // namespace shmsim
