// MPICH's collectives within a node (src/mpid/ch4/shm/posix/release_gather).
//
// Each rank has a release counter, which follows its parent's, and a gather counter, which follows
// its children's. Every step advances both, and the four collectives share them. Trees are rooted
// at rank 0, so another root costs a message. Data moves through a small ring of cells, so a
// counter may lag by up to the number of cells minus one.
#pragma once

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/release_gather_trees.hpp"
#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"

namespace shmsim::collectives {

constexpr Parameter buffer_parameter(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .preset = "32K", .min = 4 * kib, .max = 16 * mib};
}
constexpr Parameter cells_parameter(std::string_view name) {
  return {.name = name, .help = "Cells in that buffer", .preset = "4", .min = 2, .max = 16};
}

inline constexpr Parameter bcast_buffer =
    buffer_parameter("bcast_buffer", "Bytes of the one buffer for bcasts");
inline constexpr Parameter bcast_cells = cells_parameter("bcast_cells");
inline constexpr Parameter reduce_buffer =
    buffer_parameter("reduce_buffer", "Bytes of each rank's buffer for reductions");
inline constexpr Parameter reduce_cells = cells_parameter("reduce_cells");

/// A buffer that is divided into equal cells, which successive steps use in turn.
struct CellRing {
  std::size_t cells;
  std::size_t cell_bytes;

  CellRing(std::size_t bytes, std::size_t count)
      : cells(count), cell_bytes(whole_lines(bytes / count)) {}

  std::size_t bytes() const { return cells * cell_bytes; }
  std::size_t offset(std::uint64_t step) const { return step % cells * cell_bytes; }
  /// What a counter must have reached for the cell after that of `step` to be free.
  std::uint64_t lagging(std::uint64_t step) const {
    return step - std::min<std::uint64_t>(step, cells - 1);
  }
};

template <Transport T>
class ReleaseGather final : public Plan {
 public:
  ReleaseGather(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        trees_(team.comm, arguments),
        bcast_ring_(arguments[bcast_buffer], arguments[bcast_cells]),
        reduce_ring_(arguments[reduce_buffer], arguments[reduce_cells]),
        counters_(team.allocate(team.size * 2 * line_bytes, Home::first_touch(),
                                "the counters of release_gather")),
        bcast_cells_(
            team.allocate(bcast_ring_.bytes(), Home::with(0), "the bcast cells of release_gather")),
        reduce_cells_(
            team.allocate_parts(2 * reduce_ring_.bytes(), "the cells of release_gather")) {}

  void run(const Call& call) override {
    if (call.collective == Collective::barrier) {
      barrier();
    } else if (call.collective == Collective::bcast) {
      bcast(call.out, call.root);
    } else if (call.collective == Collective::reduce) {
      reduce(call);
    } else {
      for_each_cell(call.in.size(), reduce_ring_.cell_bytes,
                    [&](Extent part) { allreduce_step(call, part); });
    }
  }

 private:
  /// With error checking, which is MPICH's default, a bcast's cell starts with a line for the
  /// length and a line for an error flag.
  static constexpr std::size_t checked_lines = 2;
  static constexpr std::size_t header_bytes = checked_lines * line_bytes;

  /// The first piece is the short one.
  template <class Visit>
  static void for_each_cell(std::size_t bytes, std::size_t capacity, Visit visit) {
    const std::size_t first = bytes % capacity;
    if (first > 0) visit(Extent{0, first});
    for_each_chunk(bytes - first, capacity,
                   [&](Extent part) { visit(Extent{first + part.offset, part.bytes}); });
  }

  Word* gather_counter(int rank) const { return word_at(counters_.data() + 2 * rank * line_bytes); }
  Word* release_counter(int rank) const {
    return word_at(counters_.data() + (2 * rank + 1) * line_bytes);
  }

  void release_step(const Tree& tree, std::uint64_t least) {
    if (!tree.is_root()) team_.wait_for(release_counter(tree.parent), least);
    team_.transport.store(release_counter(team_.rank), step_, release);
  }

  template <class Visit>
  void gather_step(const Tree& tree, std::uint64_t least, Visit visit) {
    gathered_ = step_;
    for (const int child : tree.children) {
      gathered_ = std::min(gathered_, team_.wait_for(gather_counter(child), least));
      visit(child);
    }
    team_.transport.store(gather_counter(team_.rank), gathered_, release);
  }

  /// The bcast is the one that would announce that the other nodes have arrived.
  void barrier() {
    ++step_;
    gather_step(trees_.for_bcast(), step_, [](int) {});
    release_step(trees_.for_bcast(), step_);
    std::byte token{};
    bcast({&token, 1}, 0);
  }

  /// Rank 0 gets the data in one message, but cell by cell in a long bcast among many ranks.
  void bcast(Bytes data, int root) {
    const auto relay = [&](Bytes message) {
      if (root != 0 && team_.rank == root) team_.comm.send(message, 0);
      if (root != 0 && team_.rank == 0) team_.comm.recv(message, root);
    };
    const bool by_cell = team_.size >= 8 && data.size() >= 12 * kib;
    if (!by_cell) relay(data);
    for_each_cell(data.size(), bcast_ring_.cell_bytes - header_bytes, [&](Extent part) {
      if (by_cell) relay(part.of(data));
      bcast_step(part.of(data), root);
    });
  }

  void bcast_step(Bytes data, int root) {
    ++step_;
    const Tree& tree = trees_.for_bcast();
    std::byte* cell = bcast_cells_.data() + bcast_ring_.offset(step_);
    const Bytes shared{cell + header_bytes, data.size()};
    if (team_.rank == 0) {
      for (std::size_t line = 0; line < checked_lines; ++line) {
        team_.transport.store(word_at(cell + line * line_bytes), data.size(), relaxed);
      }
      team_.comm.copy(shared, data);
    }
    release_step(tree, step_);
    if (team_.rank != root && team_.rank != 0) {
      for (std::size_t line = 0; line < checked_lines; ++line) {
        team_.transport.load(word_at(cell + line * line_bytes), relaxed);
      }
      team_.comm.copy(data, shared);
    }
    // A parent looks at its children only if it does not know that the next cell is free.
    const std::uint64_t least = bcast_ring_.lagging(step_);
    if (tree.is_leaf() || gathered_ < least) gather_step(tree, least, [](int) {});
  }

  /// Combines the part of this rank's subtree in `result`. Each rank's cell is at `offset`.
  void combine_subtree(const Call& call, Extent part, std::size_t offset, Bytes result) {
    team_.comm.copy(result, part.of(call.in));
    gather_step(trees_.for_reduce(part.bytes), step_, [&](int child) {
      team_.comm.combine(result, {reduce_cells_[child] + offset, part.bytes}, result, call);
    });
  }

  /// Rank 0 combines in the output, or in a temporary buffer that it then sends to the root.
  void reduce(const Call& call) {
    const bool relays = team_.rank == 0 && call.root != 0;
    const Scratch relayed = team_.comm.scratch(relays ? call.in.size() : 0, call);
    for_each_cell(call.in.size(), reduce_ring_.cell_bytes, [&](Extent part) {
      ++step_;
      // With two trees, the last reader of a cell need not be this step's parent.
      release_step(trees_.for_reduce(part.bytes),
                   trees_.reduce_tree_varies() ? step_ : reduce_ring_.lagging(step_));
      const std::size_t offset = reduce_ring_.offset(step_);
      combine_subtree(call, part, offset,
                      team_.rank == 0 ? part.of(relays ? Bytes(relayed) : call.out)
                                      : Bytes{reduce_cells_[team_.rank] + offset, part.bytes});
    });
    if (relays) team_.comm.send(relayed, call.root);
    if (call.root != 0 && team_.rank == call.root) team_.comm.recv(call.out, 0);
  }

  /// All ranks copy the result from rank 0's cell. MPICH uses the cells of reduce. These are a
  /// second ring, since no counter tells when a rank has finished that copy.
  void allreduce_step(const Call& call, Extent part) {
    ++step_;
    const std::size_t offset = reduce_ring_.bytes() + reduce_ring_.offset(++allreduce_steps_);
    combine_subtree(call, part, offset, {reduce_cells_[team_.rank] + offset, part.bytes});
    release_step(trees_.for_bcast(), step_);
    team_.comm.copy(part.of(call.out), {reduce_cells_[0] + offset, part.bytes});
  }

  Team<T> team_;
  ReleaseGatherTrees trees_;
  CellRing bcast_ring_;
  CellRing reduce_ring_;
  SharedBlock<T> counters_;
  SharedBlock<T> bcast_cells_;
  SharedParts<T> reduce_cells_;
  std::uint64_t step_ = 0;
  std::uint64_t allreduce_steps_ = 0;
  std::uint64_t gathered_ = 0;  // The value of this rank's gather counter.
};

template <class On>
void add_release_gather(Registry& registry) {
  PlanFactory implementation = On::template direct<ReleaseGather>();
  implementation.shares_plan = true;
  for (const Collective collective :
       {Collective::barrier, Collective::bcast, Collective::reduce, Collective::allreduce}) {
    const std::string_view in_order =
        collective == Collective::reduce ? "in-order_binary" : "recursive_doubling";
    registry.add({collective,
                  "release_gather",
                  "MPICH's: counters up and down a tree, and data in shared cells",
                  implementation,
                  {bcast_radix, reduce_radix, large_radix, largest_small, topology_aware,
                   bcast_buffer, bcast_cells, reduce_buffer, reduce_cells},
                  falls_back_to(in_order, unless_commutative)});
  }
}

}  // namespace shmsim::collectives
