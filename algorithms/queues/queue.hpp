// What a queue design offers to the protocols, and what all designs have in common.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/queues/packet.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/algorithms/transport/access.hpp"
#include "shmsim/algorithms/transport/card.hpp"

namespace shmsim {

enum class Blocking : std::uint8_t { no, yes };

/// One rank's end of the queues of its node, whose ranks it numbers from 0.
/// Packets from one sender arrive in order.
template <class Q>
concept Queue = requires(Q queue, int peer, Envelope envelope, ConstBytes payload, PacketKind kind,
                         Blocking blocking, const Packet& packet) {
  { queue.max_payload(kind) } -> std::same_as<std::size_t>;
  // The largest payload that fits beside its header, without a cell for large payload.
  { queue.max_inline() } -> std::same_as<std::size_t>;
  // Fails if there is no space. `next` then returns null as soon as there may be space.
  { queue.try_send(peer, envelope, payload) } -> std::same_as<bool>;
  // Returns null if nothing has arrived. The packet is valid until `next` is called again.
  { queue.next(blocking) } -> std::same_as<const Packet*>;
  // Frees the space of the packet that `next` returned. It must precede the next call of `next`.
  queue.consume(packet);
};

/// Throws RunError unless the protocols can work with packets of that size.
inline void check_max_payload(std::size_t bytes, std::string_view design) {
  if (bytes >= max_control_bytes && bytes <= max_frame_bytes) return;
  throw RunError("the max_payload of the {} queue is {}, but must be from {} to {}", design, bytes,
                 max_control_bytes, max_frame_bytes);
}

template <Transport T>
int ranks_on_node(const T& transport) {
  return local_ranks_of(transport).size();
}

template <Transport T>
class QueueBase {
 public:
  /// Tells the queue whether a packet is expected from a peer, or from `any_source`. Most designs
  /// ignore this, and scan all peers.
  void expect(int /*peer*/, bool /*expected*/) {}

  /// In some designs a send completes only when its cell has been returned. This gives an id for
  /// the packet just sent, which `has_completed` tests for completion. 0 means that it is complete.
  std::uint64_t completion_id(int /*peer*/, std::size_t /*bytes*/) { return 0; }
  bool has_completed(int /*peer*/, std::uint64_t /*completion_id*/) { return true; }

  /// Tries to keep the packet's payload valid after `consume`, until `free_detached` is called.
  /// Returns whether it did.
  bool detach(const Packet& /*packet*/) { return false; }
  void free_detached(ConstBytes /*payload*/) {}

  /// Removes the watches that failed sends have set. Call it before retrying all those sends.
  void stop_waiting_for_space() {
    for (const int peer : full_peers_) poller_.forget(inboxes_ + peer);
    full_peers_.clear();
  }

  /// Also watches a word outside the queues. `next` returns null when that word changes.
  void watch_outside(const Word* word, std::uint64_t idle) {
    outside_value_.reset();
    poller_.watch(outside_key(), word, idle);
  }
  std::optional<std::uint64_t> outside_value() const { return outside_value_; }

  /// Likewise watches the network card's completion counter, in a job on several nodes.
  void watch_card(const Word* counter, std::uint64_t idle) {
    poller_.watch(card_key(), counter, idle);
  }
  std::uint64_t card_completions() const { return card_completions_; }

 protected:
  /// Poller keys below `inboxes` are the design's own, for the words that announce arrivals.
  QueueBase(T& transport, const Messaging& messaging, int inboxes)
      : transport_(transport),
        geometry_(messaging.geometry),
        rank_(local_ranks_of(transport).member(transport.rank())),
        ranks_(ranks_on_node(transport)),
        parts_(transport, local_ranks_of(transport), messaging.queue->part_bytes(messaging, ranks_),
               "the " + std::string(messaging.queue->name) + " queues"),
        poller_(transport, inboxes + ranks_ + (ranks_ < transport.size() ? 2 : 1)),
        inboxes_(inboxes),
        stores_(messaging.streaming_stores ? Stores::streaming : Stores::plain) {}

  /// Returns the next inbox that has changed. Returns nothing if none has, or if there may now be
  /// space to send.
  [[gnu::always_inline]] std::optional<Change> next_arrival(Blocking blocking) {
    Change change{};
    if (blocking == Blocking::yes) {
      change = poller_.wait();
    } else if (const std::optional<Change> found = poller_.poll()) {
      change = *found;
    } else {
      return std::nullopt;
    }
    if (change.key < inboxes_) return change;
    if (change.key == outside_key()) {
      outside_value_ = change.value;
      poller_.forget(change.key);
    } else if (change.key == card_key()) {
      card_completions_ = change.value;
    }
    return std::nullopt;
  }

  /// Watches a word that changes when there may be space to send. An existing watch for the peer is
  /// kept, because the send that set it has not seen the word's newer value.
  void wait_for_space(int peer, const Word* word, std::uint64_t seen) {
    if (std::ranges::find(full_peers_, peer) != full_peers_.end()) return;
    full_peers_.push_back(peer);
    poller_.watch(inboxes_ + peer, word, seen);
  }

  /// Whether a peer's counter has reached `needed`. The counter is read only if the cached value
  /// `known` is too low, so that its line usually stays in the peer's cache.
  bool has_reached(int peer, const Word* counter, std::uint64_t& known, std::uint64_t needed) {
    if (known >= needed) return true;
    known = transport_.load(counter, acquire);
    if (known < needed) wait_for_space(peer, counter, known);
    return known >= needed;
  }

  std::size_t slot_payload_bytes() const { return geometry_.slot_bytes - geometry_.header_bytes; }

  /// Writes the header last, so that its line moves between the caches once, together with the
  /// flag.
  void write_frame(std::byte* frame, const Header& header, std::byte* payload_at,
                   ConstBytes payload) {
    transport_.copy(payload_at, payload, payload.size() < kib ? Stores::plain : stores_);
    write_header(frame, header);
  }

  void write_header(std::byte* frame, const Header& header) {
    transport_.copy(frame + sizeof(Word), bytes_of(header).first(header_length));
  }

  /// Copies the padding too, since two whole words load into registers faster than parts of them.
  Header& read_header(const std::byte* frame) {
    transport_.copy(writable_bytes_of(packet_.header).data(),
                    {frame + sizeof(Word), sizeof(Header)});
    return packet_.header;
  }

  /// Completes the packet whose header was read last. The packet is built in place, because copying
  /// a struct that was just stored field by field defeats store forwarding.
  const Packet* arrived(int source, const std::byte* payload) {
    packet_.source = source;
    packet_.payload = {payload, packet_.header.bytes};
    return &packet_;
  }

  T& transport_;
  Geometry geometry_;
  int rank_;
  int ranks_;
  SharedParts<T> parts_;
  typename T::Poller poller_;

 private:
  int outside_key() const { return inboxes_ + ranks_; }
  int card_key() const { return outside_key() + 1; }

  int inboxes_;
  Stores stores_;
  Packet packet_{};
  std::vector<int> full_peers_;
  std::optional<std::uint64_t> outside_value_;
  std::uint64_t card_completions_ = 0;
};

/// A ring of equal slots, whose number is a power of two.
class Slots {
 public:
  explicit Slots(const Geometry& geometry)
      : shift_(std::countr_zero(geometry.slots)), slot_bytes_(geometry.slot_bytes) {}

  std::byte* at(std::byte* ring, std::uint64_t count) const {
    return ring + (count - (lap(count) << shift_)) * slot_bytes_;
  }
  /// The number of complete passes through the ring before position `count`.
  std::uint64_t lap(std::uint64_t count) const { return count >> shift_; }

 private:
  int shift_;
  std::size_t slot_bytes_;
};

/// The count that the receiver must reach before the sender may write up to position `end`.
constexpr std::uint64_t freed_by(std::uint64_t end, std::uint64_t capacity) {
  return end > capacity ? end - capacity : 0;
}

}  // namespace shmsim
