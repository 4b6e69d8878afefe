// A send, a receive, or a message that arrived before its receive.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "shmsim/algorithms/endpoint.hpp"
#include "shmsim/algorithms/queues/packet.hpp"

namespace shmsim {

/// Names a transfer to the rank that owns it.
using Ticket = std::uintptr_t;

/// The payload of a control packet. Most kinds need only its first word.
struct Handshake {
  Ticket ticket;  ///< The sender's transfer; in `finished`, that of whoever gets the packet.
  RemoteAddress address;  ///< The buffer, if the other side is to copy it directly.
  std::uint64_t detail;   ///< In a request, the length. In a share, the receiver's ticket.
};
static_assert(sizeof(Handshake) == max_control_bytes);

/// Part of an unexpected message, and who has to take its memory back.
struct Fragment {
  enum class In : std::uint8_t { transfer, heap, queue };
  ConstBytes data;
  In place;
};

struct Transfer {
  using Hook = boost::intrusive::list_member_hook<
      boost::intrusive::link_mode<boost::intrusive::normal_link>>;

  /// In at most one list at a time: posted, unexpected, an outbox, or awaiting data or a receipt.
  Hook stage;
  Transfer* next_spare = nullptr;  ///< While it is in its pool.

  Match match{};
  bool sending = false;
  bool unexpected = false;
  bool expects_peer = false;
  bool sender_helps = false;
  PacketKind kind = PacketKind::eager;  ///< What it has to send next, or what arrived.
  int steps_left = 1;                   ///< It is complete at 0.
  Bytes buffer;
  std::size_t length = 0;   ///< Of the message, as far as it has been sent or has arrived.
  std::uint64_t order = 0;  ///< Of posting; for a send, its receipt.
  /// An unexpected message is also listed among those of all peers.
  Hook arrival;
  Handshake handshake{};
  RemoteAddress source;                          ///< For a receive that reads directly.
  std::vector<Fragment> fragments;               ///< Of an unexpected message.
  std::array<std::byte, line_bytes> small_copy;  ///< Holds the first, if that is short.

  Ticket ticket() const { return reinterpret_cast<Ticket>(this); }
  static Transfer& of(Ticket ticket) {
    return *reinterpret_cast<Transfer*>(ticket);  // NOLINT(performance-no-int-to-ptr)
  }

  /// What a rank that waits for this is waiting for.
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
    transfer.sending = transfer.unexpected = transfer.expects_peer = transfer.sender_helps = false;
    transfer.kind = PacketKind::eager;
    transfer.steps_left = 1;
    transfer.length = 0;
    return transfer;
  }

  void give_back(Transfer& transfer) { transfer.next_spare = std::exchange(spare_, &transfer); }

 private:
  [[gnu::noinline]] Transfer& one_more() { return all_.emplace_back(); }

  Transfer* spare_ = nullptr;
  std::deque<Transfer> all_;
};

}  // namespace shmsim
