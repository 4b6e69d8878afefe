// With n ranks and blocks of b bytes, Score-P counts n b for a rank that sends to all or receives
// from all. A call in place counts (n - 1) b, and is not marked.
#include "shmsim/trace/recording/otf2/scorep_sizes.hpp"

#include <functional>
#include <numeric>

#include "shmsim/algorithms/call.hpp"

namespace shmsim::recording {
namespace {

using Sizes = std::vector<std::uint64_t>;

Collective collective_of_record(std::uint64_t operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BCAST: return Collective::bcast;
    case OTF2_COLLECTIVE_OP_REDUCE: return Collective::reduce;
    case OTF2_COLLECTIVE_OP_ALLREDUCE: return Collective::allreduce;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV: return Collective::gather;
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV: return Collective::scatter;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV: return Collective::allgather;
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW: return Collective::alltoall;
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return Collective::reduce_scatter;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: return Collective::scan;
    default: return Collective::barrier;
  }
}

/// How many blocks a volume counts: `ranks`, or one less if only a call in place gives whole bytes,
/// or whole words.
std::uint64_t blocks_in(std::uint64_t volume, std::uint64_t ranks, bool is_inter) {
  if (is_inter || ranks == 1) return ranks;
  for (const std::uint64_t unit : {4, 1}) {
    if (volume % (ranks * unit) == 0) return ranks;
    if (volume % ((ranks - 1) * unit) == 0) return ranks - 1;
  }
  return ranks;
}

/// Elements are taken to be doubles, if the sizes allow. `all_sizes` has the bits of each.
std::uint64_t widest_element(std::uint64_t all_sizes) {
  return std::gcd(all_sizes, sizeof(double));
}

bool reduces(Collective collective) {
  return collective == Collective::reduce || collective == Collective::allreduce ||
         scatters_result(collective);
}

bool is_root(const Action& action, const Definitions::Groups& groups, std::uint64_t rank) {
  if (groups.is_inter()) return action.peer == root_is_self;
  return action.peer < groups.local.size() && groups.local[action.peer] == rank;
}

std::uint64_t sum(const Sizes& sizes) {
  return std::reduce(sizes.begin(), sizes.end());
}

/// The volumes of an uneven call, as one of its ranks sees them.
class Volumes {
 public:
  Volumes(const UnevenCall& call, const Definitions& definitions, std::uint64_t rank)
      : groups(definitions.groups(call.comm, rank)),
        own(std::ranges::find(groups.local, rank) - groups.local.begin()),
        local(of(groups.local, call, definitions)),
        remote(of(groups.remote, call, definitions)) {}

  static Sizes column(std::span<const Volume> group, std::uint64_t Volume::* side,
                      std::uint64_t divisor = 1) {
    Sizes sizes;
    for (const Volume& volume : group) sizes.push_back(volume.*side / divisor);
    return sizes;
  }

  /// The block of each rank of a group, whose `side` counts it once for each of `peers` ranks. The
  /// other side counts all blocks, which gives one sum on all ranks unless the call is in place.
  Sizes blocks(std::span<const Volume> group, std::uint64_t Volume::* side,
               std::uint64_t Volume::* other, std::uint64_t peers) const {
    const bool differ =
        std::ranges::adjacent_find(group, std::not_equal_to(), other) != group.end();
    if (differ && !groups.is_inter()) return column(group, side, peers - 1);
    return column(group, side, blocks_in(group.front().*side, peers, groups.is_inter()));
  }

  /// Divides this rank's `side` among its peers, in proportion to their other side. Sender and
  /// receiver must get the same figure.
  Sizes shares(bool sending) const {
    const auto all_received =
        static_cast<double>(sum(column(sending ? remote : local, &Volume::received)));
    Sizes sizes;
    for (const Volume& peer : remote) {
      const auto sent = static_cast<double>((sending ? local[own] : peer).sent);
      const auto received = static_cast<double>((sending ? peer : local[own]).received);
      sizes.push_back(received == 0 ? 0
                                    : static_cast<std::uint64_t>(sent * received / all_received));
    }
    return sizes;
  }

  Definitions::Groups groups;
  std::size_t own;
  std::span<const Volume> local;
  std::span<const Volume> remote;

 private:
  static std::span<const Volume> of(std::span<const std::uint64_t> group, const UnevenCall& call,
                                    const Definitions& definitions) {
    return std::span(call.volumes)
        .subspan(group.data() - definitions.comms[call.comm].data(), group.size());
  }
};

/// On rank 0, a scan receives only its own vector. In place, or as an exscan, it receives nothing.
std::uint64_t bytes_of_scan(std::span<const Volume> volumes) {
  const Volume first = volumes.front();
  return first.received > 0 || volumes.size() == 1 ? first.received
                                                   : first.sent / (volumes.size() - 1);
}

}  // namespace

bool is_uneven(const Action& action) {
  constexpr std::array uneven{OTF2_COLLECTIVE_OP_GATHERV,    OTF2_COLLECTIVE_OP_SCATTERV,
                              OTF2_COLLECTIVE_OP_ALLGATHERV, OTF2_COLLECTIVE_OP_ALLTOALLV,
                              OTF2_COLLECTIVE_OP_ALLTOALLW,  OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
                              OTF2_COLLECTIVE_OP_SCAN,       OTF2_COLLECTIVE_OP_EXSCAN};
  return std::ranges::count(uneven, action.operation) > 0;
}

void size_even_call(Action& action, const Definitions::Groups& groups, std::uint64_t rank) {
  const Volume volume{action.bytes, action.out_bytes};
  const Collective collective = collective_of_record(action.operation);
  const std::uint64_t peers = (scatters_result(collective) ? groups.local : groups.remote).size();
  const auto block = [&](std::uint64_t all) {
    return all / blocks_in(all, peers, groups.is_inter());
  };
  // A root counts its own block on the other side too, unless the call is in place.
  const auto root_block = [&](std::uint64_t all, std::uint64_t own) {
    return own > 0 ? own : all / std::max<std::uint64_t>(groups.is_inter() ? peers : peers - 1, 1);
  };
  const auto set = [&](std::uint64_t in, std::uint64_t out) {
    action.bytes = in;
    action.out_bytes = out;
  };
  const std::uint64_t own_blocks = groups.is_inter() ? 0 : 1;
  const std::uint64_t gathered = root_block(volume.received, volume.sent);
  const std::uint64_t scattered = root_block(volume.sent, volume.received);
  if (is_root(action, groups, rank)) {
    if (collective == Collective::bcast) set(scattered, 0);
    if (collective == Collective::reduce) set(own_blocks * gathered, gathered);
    if (collective == Collective::gather) set(own_blocks * gathered, peers * gathered);
    if (collective == Collective::scatter) set(peers * scattered, own_blocks * scattered);
  } else if (action.peer == none) {
    const std::uint64_t in = block(volume.sent);
    const std::uint64_t out = block(volume.received);
    const bool sends_each = collective == Collective::alltoall || scatters_result(collective);
    const bool keeps_each =
        collective == Collective::alltoall || collective == Collective::allgather;
    set(sends_each ? peers * in : in, keeps_each ? peers * out : out);
  }
  action.operation = static_cast<std::uint64_t>(collective);
  if (reduces(collective)) action.element_bytes = widest_element(action.bytes | action.out_bytes);
}

void size_uneven_call(Action& action, Event& event, const UnevenCall& call,
                      const Definitions& definitions, std::uint64_t rank) {
  const Volumes volumes(call, definitions, rank);
  const auto [sent, received] = volumes.local[volumes.own];
  const bool root = is_root(action, volumes.groups, rank);
  const Collective collective = collective_of_record(call.operation);
  action.operation = static_cast<std::uint64_t>(collective);
  action.flags = Action::blocks_vary;
  action.bytes = sent;
  action.out_bytes = received;
  const std::uint64_t peers = volumes.remote.size();
  switch (collective) {
    case Collective::gather:
      if (root) event.out_blocks = Volumes::column(volumes.remote, &Volume::sent);
      break;
    case Collective::scatter:
      if (root) event.in_blocks = Volumes::column(volumes.remote, &Volume::received);
      break;
    case Collective::allgather:
      action.bytes =
          volumes.blocks(volumes.local, &Volume::sent, &Volume::received, peers)[volumes.own];
      event.out_blocks =
          volumes.blocks(volumes.remote, &Volume::sent, &Volume::received, volumes.local.size());
      break;
    case Collective::alltoall:
      event.in_blocks = volumes.shares(/*sending=*/true);
      event.out_blocks = volumes.shares(/*sending=*/false);
      break;
    case Collective::reduce_scatter:
      event.in_blocks = volumes.blocks(volumes.local, &Volume::received, &Volume::sent, peers);
      action.out_bytes = event.in_blocks[volumes.own];
      action.element_bytes = widest_element(std::reduce(
          event.in_blocks.begin(), event.in_blocks.end(), std::uint64_t{}, std::bit_or()));
      break;
    default:
      action.flags = call.operation == OTF2_COLLECTIVE_OP_EXSCAN ? Action::exclusive : 0;
      action.bytes = action.out_bytes = bytes_of_scan(volumes.local);
      action.element_bytes = widest_element(action.bytes);
  }
  if (!event.in_blocks.empty()) action.bytes = sum(event.in_blocks);
  if (!event.out_blocks.empty()) action.out_bytes = sum(event.out_blocks);
}

}  // namespace shmsim::recording
