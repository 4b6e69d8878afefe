// A send, a receive, or a message that arrived before its receive.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/queues/packet.hpp"

namespace shmsim {

/// Identifies a transfer in a control packet. Only the rank that owns the transfer can resolve it.
using TransferId = std::uintptr_t;

/// The payload of a control packet. Most kinds need only its first word.
struct Handshake {
  /// The sender's transfer. In `finished`, the transfer of the rank that gets the packet.
  TransferId id;
  RemoteAddress address;  ///< The buffer, if the other side is to copy it directly.
  std::uint64_t detail;   ///< In a request, the length. In `split`, the receiver's id.
};
static_assert(sizeof(Handshake) == max_control_bytes);

/// Part of an unexpected message, and where it is buffered, which determines how it is freed.
struct Fragment {
  enum class In : std::uint8_t { transfer, heap, queue };
  ConstBytes data;
  In place;
};

struct Transfer {
  using Hook = boost::intrusive::list_member_hook<
      boost::intrusive::link_mode<boost::intrusive::normal_link>>;

  /// Links the transfer into at most one list at a time: posted, unexpected, an outbox, awaiting
  /// data, or awaiting the return of its cell.
  Hook stage;
  Transfer* next_spare = nullptr;  ///< The next transfer in the pool's free list.

  Match match{};
  bool sending = false;
  bool unexpected = false;
  bool expects_peer = false;
  bool split_copy = false;
  bool cancelled = false;
  PacketKind kind = PacketKind::eager;  ///< The packet to send next, or the one that arrived.
  int steps_left = 1;                   ///< The transfer is complete when this is 0.
  Bytes buffer;
  std::size_t length = 0;  ///< The bytes of the message that have been sent or have arrived.
  /// For a receive, its number in posting order. For a send, the queue's completion id.
  std::uint64_t order = 0;
  /// Links an unexpected message into a second list, which covers all peers in order of arrival.
  Hook arrival;
  Handshake handshake{};
  RemoteAddress source;                          ///< The sender's buffer, in a single copy.
  std::vector<Fragment> fragments;               ///< The data of an unexpected message.
  std::array<std::byte, line_bytes> small_copy;  ///< Holds the first fragment, if it is short.

  TransferId id() const { return reinterpret_cast<TransferId>(this); }
  static Transfer& of(TransferId id) {
    return *reinterpret_cast<Transfer*>(id);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Describes what a rank that is blocked on this transfer waits for, for a deadlock report.
  std::string describe() const;
  [[noreturn]] void refuse_truncation() const;
};

template <Transfer::Hook Transfer::* hook = &Transfer::stage>
using TransferList =
    boost::intrusive::list<Transfer, boost::intrusive::member_hook<Transfer, Transfer::Hook, hook>,
                           boost::intrusive::constant_time_size<false>>;

class TransferPool {
 public:
  Transfer& take(Match match, Bytes buffer) {
    Transfer& transfer =
        spare_ != nullptr ? *std::exchange(spare_, spare_->next_spare) : one_more();
    transfer.match = match;
    transfer.buffer = buffer;
    transfer.sending = transfer.unexpected = transfer.expects_peer = transfer.split_copy = false;
    transfer.cancelled = false;
    transfer.kind = PacketKind::eager;
    transfer.steps_left = 1;
    transfer.length = 0;
    return transfer;
  }

  void free(Transfer& transfer) { transfer.next_spare = std::exchange(spare_, &transfer); }

 private:
  [[gnu::noinline]] Transfer& one_more() { return all_.emplace_back(); }

  Transfer* spare_ = nullptr;
  std::deque<Transfer> all_;
};

}  // namespace shmsim
