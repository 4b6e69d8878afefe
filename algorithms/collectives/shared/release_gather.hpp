// MPICH's collectives within a node (src/mpid/ch4/shm/posix/release_gather).
//
// Each rank has a release counter, which follows its parent's, and a gather counter, which follows
// its children's. Trees are rooted at rank 0, so another root costs a message. Data moves through a
// small ring of cells, so a counter may lag by up to the number of cells minus one.
//
// Not modelled: MPICH's option of trees that follow the sockets.
#pragma once

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"

namespace shmsim::collectives {

template <Transport T>
class ReleaseGather final : public Plan {
 public:
  ReleaseGather(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team),
        parts_(team.allocate_parts(cells_at + cells * cell_bytes, "the cells of release_gather")),
        bcast_tree_(Tree::kary({team.rank, team.size}, 64)),
        small_reduce_tree_(Tree::kary({team.rank, team.size}, 4)),
        large_reduce_tree_(Tree::kary({team.rank, team.size}, 2)) {}

  void run(const Call& call) override {
    if (call.collective == Collective::barrier) {
      barrier();
    } else if (call.collective == Collective::bcast) {
      for_each_chunk(call.out.size(), cell_bytes,
                     [&](Extent part) { bcast(part.of(call.out), call.root); });
    } else {
      for_each_chunk(call.in.size(), cell_bytes, [&](Extent part) { reduce(call, part); });
    }
  }

 private:
  static constexpr std::uint64_t cells = 4;
  static constexpr std::size_t cell_bytes = 8 * kib;
  static constexpr std::size_t small_reduce_bytes = 2 * kib;
  static constexpr std::size_t cells_at = 2 * line_bytes;

  Word* release_counter(int rank) const { return word_at(parts_[rank]); }
  Word* gather_counter(int rank) const { return word_at(parts_[rank] + line_bytes); }
  Bytes cell(int rank, std::size_t bytes) const {
    return {parts_[rank] + cells_at + step_ % cells * cell_bytes, bytes};
  }
  /// What a counter must have reached for the next cell to be free.
  std::uint64_t lagging() const { return step_ - std::min(step_, cells - 1); }

  void release_step(const Tree& tree, std::uint64_t least) {
    const std::uint64_t reached =
        tree.is_root() ? step_ : team_.wait_for(release_counter(tree.parent), least);
    team_.transport.store(release_counter(team_.rank), reached, release);
  }

  template <class Visit>
  void gather_step(const Tree& tree, std::uint64_t least, Visit visit) {
    std::uint64_t reached = step_;
    for (const int child : tree.children) {
      reached = std::min(reached, team_.wait_for(gather_counter(child), least));
      visit(child);
    }
    team_.transport.store(gather_counter(team_.rank), reached, release);
  }

  void barrier() {
    ++step_;
    gather_step(bcast_tree_, step_, [](int) {});
    release_step(bcast_tree_, step_);
    std::byte token{};
    bcast({&token, 1}, 0);
  }

  void bcast(Bytes data, int root) {
    ++step_;
    const Bytes shared = cell(0, data.size());
    if (team_.rank == root && root == 0) {
      team_.copy(shared.data(), data);
    } else if (team_.rank == root) {
      team_.comm.send(data, 0);
    } else if (team_.rank == 0) {
      team_.comm.recv(data, root);
      team_.copy(shared.data(), data);
    }
    release_step(bcast_tree_, step_);
    if (team_.rank != root && team_.rank != 0) team_.copy(data.data(), shared);
    gather_step(bcast_tree_, lagging(), [](int) {});
  }

  void reduce(const Call& call, Extent part) {
    ++step_;
    const bool to_all = call.collective == Collective::allreduce;
    const Tree& tree = part.bytes <= small_reduce_bytes ? small_reduce_tree_ : large_reduce_tree_;
    const Bytes own = cell(team_.rank, part.bytes);
    if (!to_all) release_step(tree, lagging());
    team_.copy(own.data(), part.of(call.in));
    gather_step(tree, step_,
                [&](int child) { team_.combine(own.data(), cell(child, part.bytes), own, call); });

    if (to_all) release_step(bcast_tree_, step_);
    if (to_all || (team_.rank == 0 && call.root == 0)) {
      team_.copy(part.of(call.out).data(), cell(0, part.bytes));
    } else if (team_.rank == 0) {
      team_.comm.send(own, call.root);
    } else if (team_.rank == call.root) {
      team_.comm.recv(part.of(call.out), 0);
    }
  }

  Team<T> team_;
  SharedParts<T> parts_;
  Tree bcast_tree_;
  Tree small_reduce_tree_;
  Tree large_reduce_tree_;
  std::uint64_t step_ = 0;
};

template <class On>
void add_release_gather(Registry& registry) {
  for (const Collective collective :
       {Collective::barrier, Collective::bcast, Collective::reduce, Collective::allreduce}) {
    const std::string_view in_order =
        collective == Collective::reduce ? "in-order_binary" : "recursive_doubling";
    registry.add({collective,
                  "release_gather",
                  "MPICH's: counters up and down a tree, and data in shared cells",
                  On::template direct<ReleaseGather>(),
                  {},
                  falls_back_to(in_order, unless_commutative)});
  }
}

}  // namespace shmsim::collectives
