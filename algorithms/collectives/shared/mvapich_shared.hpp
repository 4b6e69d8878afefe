// MVAPICH2's collectives within a node (src/mpi/coll/ch3_shmem_coll.c). Rank 0 leads them all, so
// another root costs a message.
#pragma once

#include "shmsim/algorithms/collectives/shared/shared_tree.hpp"

namespace shmsim::collectives {

inline constexpr std::size_t mvapich_slot_bytes = 8 * kib;

/// The leader fills a slot and stores its sequence number, which all others poll. Slots are not
/// acknowledged. Instead, all ranks run a barrier twice in each pass through the ring.
template <Transport T>
class SlotBcast final : public Plan {
 public:
  SlotBcast(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team),
        ring_(team.allocate(slots * stride, Home::with(0), "the slots of shm_slots")) {}

  void run(const Call& call) override {
    if (call.root != 0 && team_.rank == call.root) team_.comm.send(call.out, 0);
    if (call.root != 0 && team_.rank == 0) team_.comm.recv(call.out, call.root);
    for_each_chunk(call.out.size(), mvapich_slot_bytes, [&](Extent part) {
      if (++sequence_ % (slots / 2) == 0) team_.comm.barrier();
      std::byte* slot = ring_.data() + sequence_ % slots * stride;
      if (team_.rank == 0) {
        team_.copy(slot + line_bytes, part.of(call.out));
        team_.transport.store(word_at(slot), sequence_, release);
      } else {
        team_.wait_for(word_at(slot), sequence_);
        team_.copy(part.of(call.out).data(), {slot + line_bytes, part.bytes});
      }
    });
  }

 private:
  static constexpr std::size_t slots = 128;
  static constexpr std::size_t stride = line_bytes + mvapich_slot_bytes;

  Team<T> team_;
  SharedBlock<T> ring_;
  std::uint64_t sequence_ = 0;
};

/// All ranks copy their vectors contiguously into one block, so short vectors share cache lines.
/// The leader waits for all, and combines in rank order. An allreduce ends with the library's
/// bcast.
template <Transport T>
class FlatReduction final : public Plan {
 public:
  FlatReduction(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team),
        block_(team.allocate(team.size * (line_bytes + max_bytes), Home::with(0),
                             "the block of shm_flat")) {}

  void run(const Call& call) override {
    const bool relays = team_.rank == 0 && call.root != 0;
    const Scratch relayed = team_.comm.scratch(relays ? call.in.size() : 0, call);
    for_each_chunk(call.in.size(), max_bytes, [&](Extent part) {
      ++sequence_;
      if (team_.rank == 0) {
        lead(call, part.of(call.in), part.of(relays ? Bytes(relayed) : call.out));
      } else {
        follow(part.of(call.in));
      }
    });
    if (relays) team_.comm.send(relayed, call.root);
    if (call.root != 0 && team_.rank == call.root) team_.comm.recv(call.out, 0);
    if (call.collective == Collective::allreduce) {
      team_.comm.run(Call::bcast(call.out, call.type, 0));
    }
  }

 private:
  static constexpr std::size_t max_bytes = 32 * kib;

  /// A follower's flag says that its vector is written. The leader's says that it has read them
  /// all.
  Word* flag(int rank) const { return word_at(block_.data() + rank * line_bytes); }
  Bytes vector(int rank, std::size_t bytes) const {
    return {block_.data() + team_.size * line_bytes + rank * bytes, bytes};
  }

  void follow(ConstBytes in) {
    team_.wait_for(flag(0), sequence_ - 1);
    team_.copy(vector(team_.rank, in.size()).data(), in);
    team_.transport.store(flag(team_.rank), sequence_, release);
  }

  void lead(const Call& call, ConstBytes in, Bytes result) {
    team_.copy(result.data(), in);
    for (int rank = 1; rank < team_.size; ++rank) team_.wait_for(flag(rank), sequence_);
    for (int rank = 1; rank < team_.size; ++rank) {
      team_.comm.combine(result, result, vector(rank, in.size()), call);
    }
    team_.transport.store(flag(0), sequence_, release);
  }

  Team<T> team_;
  SharedBlock<T> block_;
  std::uint64_t sequence_ = 0;
};

/// The barrier of older releases. The leader polls each rank's flag in turn, and then sets a flag
/// for each. A fence follows each of those stores, so the ranks leave one by one.
template <Transport T>
class FlatBarrier final : public Plan {
 public:
  FlatBarrier(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team),
        flags_(team.allocate(2 * team.size * line_bytes, Home::with(0), "the flags of shm_flat")) {}

  void run(const Call& /*call*/) override {
    ++episode_;
    if (team_.rank != 0) {
      team_.transport.store(arrived(team_.rank), episode_, release);
      team_.wait_for(released(team_.rank), episode_);
      return;
    }
    for (int rank = 1; rank < team_.size; ++rank) team_.wait_for(arrived(rank), episode_);
    for (int rank = 1; rank < team_.size; ++rank) {
      team_.transport.store(released(rank), episode_, release);
      team_.transport.fence(seq_cst);
    }
  }

 private:
  Word* arrived(int rank) const { return word_at(flags_.data() + rank * line_bytes); }
  Word* released(int rank) const { return arrived(team_.size + rank); }

  Team<T> team_;
  SharedBlock<T> flags_;
  std::uint64_t episode_ = 0;
};

/// Groups by NUMA node and socket. In a barrier each leader polls its members. In an allreduce
/// every fourth rank of a group first combines the next three. Flag and payload share no line.
template <Transport T>
class TopologyAware final : public Plan {
 public:
  TopologyAware(const Team<T>& team, const Arguments& /*arguments*/)
      : flat_(nested_tree(team.comm, 0, levels, Tree::flat)),
        in_two_steps_(nested_tree(team.comm, 0, levels, two_steps)),
        passes_(team, mvapich_slot_bytes, "the slots of topo_aware_shm", 0) {}

  void run(const Call& call) override {
    passes_.allreduce(call.collective == Collective::barrier ? flat_ : in_two_steps_, flat_, call);
  }

 private:
  static constexpr std::array levels{Level::numa, Level::socket};

  static Tree two_steps(Rooted at) {
    constexpr int degree = 4;
    if (at.rank % degree != 0) return {at.rank - at.rank % degree};
    Tree tree{at.rank == 0 ? Tree::none : 0};
    for (int next = at.rank + 1; next < std::min(at.size, at.rank + degree); ++next) {
      tree.children.push_back(next);
    }
    if (at.rank > 0) return tree;
    for (int other = degree; other < at.size; other += degree) tree.children.push_back(other);
    return tree;
  }

  Tree flat_;
  Tree in_two_steps_;
  TreePasses<T> passes_;
};

template <class On>
void add_mvapich_shared(Registry& registry) {
  registry.add({Collective::bcast, "shm_slots",
                "MVAPICH2's: all copy from the leader's ring of slots",
                On::template direct<SlotBcast>()});
  registry.add({Collective::barrier, "shm_flat",
                "MVAPICH2 2.3.1's: the leader polls each rank, then releases each",
                On::template direct<FlatBarrier>()});
  for (const Collective collective : {Collective::reduce, Collective::allreduce}) {
    registry.add({collective, "shm_flat", "MVAPICH2's: the leader combines one packed block",
                  On::template direct<FlatReduction>()});
  }
  for (const Collective collective : {Collective::barrier, Collective::allreduce}) {
    registry.add({collective,
                  "topo_aware_shm",
                  "MVAPICH2's: slots within each NUMA node and socket, then between",
                  On::template direct<TopologyAware>(),
                  {},
                  falls_back_to("recursive_doubling", unless_commutative)});
  }
}

}  // namespace shmsim::collectives
