// acoll's reductions of long vectors through XPMEM. All ranks map each other's buffers, and each
// combines one slice of the vectors where they lie. Barriers of messages separate the phases.
#pragma once

#include "shmsim/algorithms/collectives/shared/acoll/segments.hpp"
#include "shmsim/algorithms/collectives/shared/peer_memory.hpp"

namespace shmsim::collectives {

template <Transport T>
class AcollMappedReduction final : public Plan {
 public:
  AcollMappedReduction(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        groups_(team.comm, Level::numa),
        is_flat_(acoll_level(arguments) == Level::node),
        peers_(team),
        barrier_(basic_step(team.comm, Collective::barrier, "tree")) {}

  void run(const Call& call) override {
    const bool to_all = call.collective == Collective::allreduce;
    const bool has_output = to_all || team_.rank == 0;
    const Scratch aside = team_.comm.scratch(has_output ? 0 : call.in.size(), call);
    // A mapping has no constant form.
    map_all(inputs_, {const_cast<std::byte*>(call.in.data()), call.in.size()});
    map_all(outputs_, has_output ? call.out.first(call.in.size()) : Bytes(aside));
    if (is_flat_) return in_one_group(call);
    by_numa_node(call);
    if (to_all) team_.comm.run(Call::bcast(call.out, call.type, 0));
  }

 private:
  /// Maps the same buffer of every rank. The library's allgather carries the addresses.
  void map_all(std::vector<Bytes>& buffers, Bytes own) {
    const Blocks blocks = Blocks::equal(sizeof(RemoteAddress));
    const Scratch gathered(team_.endpoint, team_.size * blocks.block_bytes(), Content::real);
    const Bytes own_block = blocks[team_.rank].of(Bytes(gathered));
    write(team_.transport, own_block.data(), RemoteAddress::of(own.data()));
    team_.comm.run(Call::allgather(own_block, gathered, blocks));
    buffers.assign(team_.size, own);
    for (int rank = 0; rank < team_.size; ++rank) {
      if (rank == team_.rank) continue;
      const auto address = read<RemoteAddress>(team_.transport, &gathered[blocks[rank].offset]);
      buffers[rank] = {peers_.map(rank, address, own.size()), own.size()};
    }
  }

  /// The last slice also takes the elements that do not divide evenly.
  static Extent slice(const Call& call, std::size_t index, std::size_t count) {
    const std::size_t bytes = call.in.size() / call.element_bytes() / count * call.element_bytes();
    return {index * bytes, index + 1 == count ? call.in.size() - index * bytes : bytes};
  }

  /// Sets `to` to a slice of the input of rank `first`, combined with this rank's own.
  void start(const Call& call, Extent part, Bytes to, int first) {
    if (team_.rank == first) return team_.copy(part.of(to).data(), part.of(call.in));
    team_.comm.combine(part.of(to), part.of(inputs_[first]), part.of(call.in), call);
  }

  void add(const Call& call, Extent part, Bytes to, ConstBytes operand) {
    team_.comm.combine(part.of(to), part.of(operand), part.of(to), call);
  }

  /// Each rank reduces a slice into its own output, and those who need the others copy them.
  void in_one_group(const Call& call) {
    const Extent own = slice(call, team_.rank, team_.size);
    start(call, own, outputs_[team_.rank], 0);
    barrier_->run(Call::barrier());
    for (int rank = 1; rank < team_.size; ++rank) {
      if (rank != team_.rank) add(call, own, outputs_[team_.rank], inputs_[rank]);
    }
    barrier_->run(Call::barrier());
    if (call.collective == Collective::allreduce || team_.rank == 0) {
      for (int rank = 0; rank < team_.size; ++rank) {
        const Extent part = slice(call, rank, team_.size);
        team_.copy(part.of(call.out).data(), part.of(outputs_[rank]));
      }
    }
    barrier_->run(Call::barrier());
  }

  /// Members reduce slices into their leader's output, and the leaders then into that of rank 0.
  void by_numa_node(const Call& call) {
    const std::span<const int> members = groups_.members();
    const Extent within = slice(call, groups_.position(), members.size());
    start(call, within, outputs_[members.front()], members.front());
    for (const int member : members.subspan(1)) {
      if (member != team_.rank) add(call, within, outputs_[members.front()], inputs_[member]);
    }
    barrier_->run(Call::barrier());
    if (groups_.leads()) {
      const Extent across = slice(call, groups_.own(), groups_.leaders().size());
      for (const int leader : groups_.leaders().subspan(1)) {
        add(call, across, outputs_[0], outputs_[leader]);
      }
    }
    barrier_->run(Call::barrier());
  }

  Team<T> team_;
  AcollGroups groups_;
  bool is_flat_;
  PeerMemory<T> peers_;
  std::unique_ptr<Plan> barrier_;
  std::vector<Bytes> inputs_;
  std::vector<Bytes> outputs_;
};

}  // namespace shmsim::collectives
