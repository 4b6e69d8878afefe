// The base of the designs that have a channel for each ordered pair of ranks.
//
// A rank's part of the memory holds its incoming channels, and then its own cells. A channel
// consists of the receiver's count of what it has consumed, and a ring. Every word that tracks a
// ring's position has a single writer, so none of these designs needs an atomic operation to send.
#pragma once

#include <vector>

#include "shmsim/algorithms/queues/queue.hpp"
#include "shmsim/algorithms/transport/group.hpp"

namespace shmsim {

struct PairLayout {
  std::size_t ring_bytes;
  std::size_t cells = 0;
  std::size_t cell_bytes = 0;

  std::size_t channel_bytes() const {
    return padded_word_bytes + round_up(ring_bytes, padded_word_bytes);
  }
  /// Adds a line of padding, so that the starts of the cells do not all map to the same cache sets.
  std::size_t cell_stride() const { return round_up(cell_bytes, line_bytes) + line_bytes; }
  std::size_t channel_at(int sender) const { return padded_word_bytes + sender * channel_bytes(); }
  std::size_t part_bytes(int ranks) const { return channel_at(ranks) + cells * cell_stride(); }
};

/// `QueueDesign::part_bytes` for a design with that layout.
template <PairLayout (*layout)(const Messaging&)>
std::size_t pair_part_bytes(const Messaging& messaging, int ranks) {
  return layout(messaging).part_bytes(ranks);
}

/// Positions in a channel, counted in slots or in bytes depending on the design.
struct PairCounts {
  std::uint64_t sent = 0;
  std::uint64_t acknowledged = 0;
  std::uint64_t received = 0;
};

template <Transport T, class Counts = PairCounts>
class PairQueue : public QueueBase<T> {
 protected:
  /// A cell is free again once `peer` has consumed up to `until`.
  struct CellInUse {
    std::size_t cell;
    int peer;
    std::uint64_t until;
  };

  /// A channel's poller key is its sender's rank. One further key is left for the design to use.
  PairQueue(T& transport, const Messaging& messaging, const PairLayout& layout)
      : QueueBase<T>(transport, messaging, ranks_on_node(transport) + 1),
        counts_(this->ranks_),
        layout_(layout),
        cells_at_(layout.channel_at(this->ranks_)) {
    for (std::size_t cell = layout.cells; cell > 0; --cell) free_cells_.push_back(cell);
  }

  /// A word at the start of each rank's part, which the design may use.
  Word* spare_word(int rank) const { return word_at(this->parts_[rank]); }
  std::byte* ring_to(int peer) const { return channel(peer, this->rank_) + padded_word_bytes; }
  std::byte* ring_from(int peer) const { return channel(this->rank_, peer) + padded_word_bytes; }
  std::byte* cell_of(int rank, std::size_t cell) const {
    return this->parts_[rank] + cells_at_ + (cell - 1) * layout_.cell_stride();
  }

  bool has_consumed(int peer, std::uint64_t needed) {
    return this->has_reached(peer, word_at(channel(peer, this->rank_)), counts_[peer].acknowledged,
                             needed);
  }

  void publish_consumed(int peer, std::uint64_t count) {
    this->transport_.store(word_at(channel(this->rank_, peer)), count, release);
  }

  /// Takes the most recently freed cell, which is the most likely to be cached. Returns 0 if all
  /// cells are in use.
  std::size_t take_cell(int peer, std::uint64_t until) {
    reclaim([&](const CellInUse& used) { return counts_[used.peer].acknowledged >= used.until; });
    if (free_cells_.empty()) {
      reclaim([&](const CellInUse& used) { return has_consumed(used.peer, used.until); });
      if (free_cells_.empty()) return 0;
    }
    cells_in_use_.push_back({free_cells_.back(), peer, until});
    free_cells_.pop_back();
    return cells_in_use_.back().cell;
  }

  const std::vector<CellInUse>& cells_in_use() const { return cells_in_use_; }

  /// Reads the packet in a frame. The caller must have seen the frame's flag set.
  const Packet* packet_in(const std::byte* frame, int source) {
    const std::size_t cell = this->read_header(frame).cell;
    return this->arrived(source,
                         cell != 0 ? cell_of(source, cell) : frame + this->geometry_.header_bytes);
  }

  PerPeer<Counts> counts_;

 private:
  std::byte* channel(int receiver, int sender) const {
    return this->parts_[receiver] + layout_.channel_at(sender);
  }

  template <class IsFree>
  void reclaim(IsFree is_free) {
    std::erase_if(cells_in_use_, [&](const CellInUse& used) {
      if (!is_free(used)) return false;
      free_cells_.push_back(used.cell);
      return true;
    });
  }

  PairLayout layout_;
  std::size_t cells_at_;
  std::vector<std::size_t> free_cells_;
  std::vector<CellInUse> cells_in_use_;
};

}  // namespace shmsim
