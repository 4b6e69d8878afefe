// MPI's matching rules: a message takes the oldest matching receive, and a receive takes the oldest
// matching message.
//
// Lists are kept for each peer, so that the search does not grow with the number of peers.
#pragma once

#include <algorithm>

#include "shmsim/algorithms/p2p/transfer.hpp"

namespace shmsim {

struct MatchLists {
  TransferList<> posted;
  TransferList<> unexpected;
};

/// `Peers` has `MatchLists` for each rank.
template <class Peers>
class Matcher {
 public:
  explicit Matcher(Peers& peers) : peers_(peers) {}

  bool has_posted() const { return waiting_ > 0; }

  void post(Transfer& receive) {
    ++waiting_;
    receive.order = ++posts_;
    const int peer = receive.match.peer;
    (peer == any_source ? wildcards_ : peers_[peer].posted).push_back(receive);
  }

  /// Removes the receive that an arriving message matches, if there is one.
  Transfer* take_receive(const Match& message) {
    const auto accepts = [&](const Transfer& receive) { return fits(message, receive.match); };
    TransferList<>& posted = peers_[message.peer].posted;
    const auto named = std::ranges::find_if(posted, accepts);
    const auto wild = std::ranges::find_if(wildcards_, accepts);
    const bool wild_first =
        wild != wildcards_.end() && (named == posted.end() || wild->order < named->order);
    if (!wild_first && named == posted.end()) return nullptr;
    --waiting_;
    return wild_first ? take(wildcards_, *wild) : take(posted, *named);
  }

  /// Returns false if a message has matched the receive already.
  bool withdraw(Transfer& receive) {
    const int peer = receive.match.peer;
    TransferList<>& posted = peer == any_source ? wildcards_ : peers_[peer].posted;
    if (std::ranges::none_of(posted, [&](const Transfer& one) { return &one == &receive; })) {
      return false;
    }
    --waiting_;
    take(posted, receive);
    return true;
  }

  void keep(Transfer& message) {
    peers_[message.match.peer].unexpected.push_back(message);
    all_unexpected_.push_back(message);
  }

  /// Removes the unexpected message that a new receive matches, if there is one.
  Transfer* take_message(const Match& receive) {
    if (all_unexpected_.empty()) return nullptr;
    const auto oldest_in = [&](auto& messages) -> Transfer* {
      for (Transfer& message : messages) {
        if (fits(message.match, receive)) return &message;
      }
      return nullptr;
    };
    Transfer* message = receive.peer == any_source ? oldest_in(all_unexpected_)
                                                   : oldest_in(peers_[receive.peer].unexpected);
    if (message == nullptr) return nullptr;
    take(all_unexpected_, *message);
    return take(peers_[message->match.peer].unexpected, *message);
  }

 private:
  static bool fits(const Match& message, const Match& receive) {
    return message.context == receive.context &&
           (message.tag == receive.tag || (receive.tag == any_tag && message.tag >= 0));
  }

  static Transfer* take(auto& list, Transfer& transfer) {
    list.erase(list.iterator_to(transfer));
    return &transfer;
  }

  Peers& peers_;
  TransferList<> wildcards_;
  TransferList<&Transfer::arrival> all_unexpected_;
  std::uint64_t posts_ = 0;
  int waiting_ = 0;
};

}  // namespace shmsim
