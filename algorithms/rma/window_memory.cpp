#include "shmsim/algorithms/rma/window_memory.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace shmsim::rma {
namespace {

template <class Value>
std::vector<Value> allgather(Comm& comm, const Value& own) {
  std::vector<Value> all(comm.size());
  comm.run(Call::allgather(bytes_of(own), std::as_writable_bytes(std::span(all)),
                           Blocks::equal(sizeof own)));
  return all;
}

}  // namespace

WindowMemory::WindowMemory(Comm& comm, const Policy& policy, Contribution own)
    : rank_(comm.rank()),
      shared_(own.kind == Contribution::Kind::shared),
      stripes_(policy.stripes),
      peers_(comm.size()) {
  AnyTransport& transport = comm.transport();
  local_ranks_ = find_local_ranks(comm);
  spans_nodes_ = local_ranks_.size() < peers_.size();
  const std::vector<std::size_t> sizes = allgather(comm, own.bytes);
  const std::unique_ptr<Comm> node = comm.create(local_ranks_);
  // Shared allocation blocks without making progress, so no rank may still be waiting for a
  // message.
  comm.message_barrier();

  const std::size_t control_bytes =
      (static_cast<std::size_t>(Control::first_stripe) + stripes_) * padded_word_bytes +
      divide_up(peers_.size(), 64) * sizeof(Word);
  controls_ = share(transport, node->group(), std::vector(peers_.size(), control_bytes),
                    &Peer::control, "a window's locks");
  Peer& self = peers_[rank_];
  if (shared_) {
    memory_ = share(transport, node->group(), sizes, &Peer::memory, "a window");
  } else if (own.kind == Contribution::Kind::given) {
    self.memory.mapped = own.given;
  } else {
    const Bytes block = transport.allocate(own.bytes, own.content);
    memory_ = Block(block.data(), [&transport, block](std::byte*) { transport.deallocate(block); });
    self.memory.mapped = block.data();
  }

  const auto addresses = allgather(comm, std::array{RemoteAddress::of(self.memory.mapped),
                                                    RemoteAddress::of(self.control.mapped)});
  for (int rank = 0; rank < comm.size(); ++rank) {
    Peer& peer = peers_[rank];
    peer.bytes = sizes[rank];
    peer.memory.job_rank = peer.control.job_rank = comm.group().job_rank(rank);
    peer.memory.address = addresses[rank][0];
    peer.control.address = addresses[rank][1];
    if (comm.library().messaging().xpmem && is_on_this_node(rank) && !is_mapped(rank)) {
      peer.memory.mapped =
          transport.map_remote(peer.memory.job_rank, peer.memory.address, peer.bytes);
    }
  }
}

std::vector<int> WindowMemory::find_local_ranks(const Comm& comm) {
  std::map<int, int> leaders;
  for (int rank = 0; rank < comm.size(); ++rank) {
    peers_[rank].leader = leaders.try_emplace(comm.location(rank).node, rank).first->second;
  }
  std::vector<int> local_ranks;
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (is_on_this_node(rank)) local_ranks.push_back(rank);
  }
  return local_ranks;
}

// Allocates one shared block for the node, with whole pages for each of its ranks.
WindowMemory::Block WindowMemory::share(AnyTransport& transport, const Group& node,
                                        const std::vector<std::size_t>& sizes,
                                        TargetAddress Peer::* part, std::string_view label) {
  const auto padded_size = [&](int rank) {
    return round_up(std::max<std::size_t>(sizes[rank], 1), page_bytes);
  };
  const std::size_t total = std::transform_reduce(local_ranks_.begin(), local_ranks_.end(),
                                                  std::size_t{0}, std::plus(), padded_size);
  const bool even =
      total == local_ranks_.size() * padded_size(std::ranges::max(local_ranks_, {}, padded_size));
  const Bytes block = transport.allocate_shared(
      node, total, even ? Home::partitioned() : Home::first_touch(), label);
  std::byte* next = block.data();
  for (const int rank : local_ranks_) {
    (peers_[rank].*part).mapped = std::exchange(next, next + padded_size(rank));
  }
  return {block.data(), [&transport, block](std::byte*) { transport.deallocate_shared(block); }};
}

}  // namespace shmsim::rma
