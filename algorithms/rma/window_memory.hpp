// The locations of a window's memory and control words on every rank.
#pragma once

#include <memory>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/config/one_sided.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/rma/operation.hpp"
#include "shmsim/algorithms/transport/access.hpp"

namespace shmsim::rma {

/// The address of a byte in some rank's memory.
struct TargetAddress {
  int job_rank = 0;
  RemoteAddress address;
  std::byte* mapped = nullptr;  ///< Null if this rank's loads cannot reach it.

  TargetAddress operator+(std::size_t offset) const {
    return {job_rank, address + offset, mapped != nullptr ? mapped + offset : nullptr};
  }
};

/// The memory that a rank contributes to a window.
struct Contribution {
  enum class Kind : std::uint8_t { given, allocated, shared };
  Kind kind;
  std::size_t bytes;
  Content content = Content::real;  ///< Applies only to `Kind::allocated`.
  std::byte* given = nullptr;
};

/// A rank's control words. They are in its node's shared memory, on separate cache lines.
enum class Control : std::uint8_t { epoch_lock, completions, card_counter, first_stripe };

class WindowMemory {
 public:
  /// Collective.
  WindowMemory(Comm& comm, const Policy& policy, Contribution own);

  Bytes own() const { return {peers_[rank_].memory.mapped, peers_[rank_].bytes}; }
  bool is_shared() const { return shared_; }
  bool spans_nodes() const { return spans_nodes_; }
  bool is_on_this_node(int rank) const { return peers_[rank].leader == peers_[rank_].leader; }
  std::size_t bytes(int rank) const { return peers_[rank].bytes; }
  /// The lowest rank on the same node.
  int leader(int rank) const { return peers_[rank].leader; }

  bool is_mapped(int rank) const { return peers_[rank].memory.mapped != nullptr; }
  TargetAddress memory(Target target) const { return peers_[target.rank].memory + target.offset; }
  TargetAddress control(int rank, Control word) const {
    return peers_[rank].control + static_cast<std::size_t>(word) * padded_word_bytes;
  }
  TargetAddress stripe_lock(int rank, std::size_t stripe) const {
    return control(rank, Control::first_stripe) + stripe * padded_word_bytes;
  }
  /// A bit for each rank that has posted to this one.
  TargetAddress posts(int rank) const { return stripe_lock(rank, stripes_); }

 private:
  struct Peer {
    TargetAddress memory;
    TargetAddress control;
    std::size_t bytes = 0;
    int leader = 0;
  };
  using Block = std::shared_ptr<std::byte>;

  std::vector<int> find_local_ranks(const Comm& comm);
  Block share(AnyTransport& transport, const Group& node, const std::vector<std::size_t>& sizes,
              TargetAddress Peer::* part, std::string_view label);

  int rank_;
  bool shared_;
  bool spans_nodes_;
  std::size_t stripes_;
  std::vector<Peer> peers_;
  std::vector<int> local_ranks_;
  Block memory_;
  Block controls_;
};

}  // namespace shmsim::rma
