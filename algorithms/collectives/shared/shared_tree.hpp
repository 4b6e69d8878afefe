// Collectives on a tree that follows the node's topology, so that data enters or leaves each L3,
// NUMA node or socket only once.
//
// Upwards, a rank combines its children's posts into its own. Downwards, all children read their
// parent's one post at the same time. Chunks are pipelined. The operation is commutative.
#pragma once

#include <map>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/groups.hpp"
#include "shmsim/algorithms/collectives/shared/staging_buffers.hpp"

namespace shmsim::collectives {

inline std::span<const int> children_of(const Tree& tree) {
  return {tree.children.data(), tree.children.size()};
}

/// The upward and downward passes over a tree. The trees must outlive this object.
template <Transport T>
class TreePasses {
 public:
  TreePasses(const Team<T>& team, std::size_t chunk, std::string_view label,
             std::size_t inline_bytes = StagingBuffers<T>::beside_flag)
      : team_(team), chunk_(chunk), staging_(team, chunk, label, inline_bytes) {}

  void bcast(const Tree& tree, const Call& call) {
    for_each_chunk(call.out.size(), chunk_, [&](Extent part) {
      const Step step = staging_.next_step(call.out.size());
      down(tree, step, part.of(call.out));
      staging_.finish(step);
    });
  }

  void reduce(const Tree& tree, const Call& call) {
    for_each_chunk(call.in.size(), chunk_, [&](Extent part) {
      const Step step = staging_.next_step(call.in.size());
      up(tree, step, part, call);
      staging_.finish(step);
    });
  }

  /// A barrier is an allreduce with no data.
  void allreduce(const Tree& gathering, const Tree& spreading, const Call& call) {
    const auto both_ways = [&](Extent part) {
      const Step step = staging_.next_step(call.in.size());
      up(gathering, step, part, call);
      down(spreading, staging_.next_step(call.in.size()), part.of(call.out));
      staging_.all_have_begun(step);
    };
    if (call.in.empty()) both_ways({});
    for_each_chunk(call.in.size(), chunk_, both_ways);
  }

 private:
  void up(const Tree& tree, Step step, Extent part, const Call& call) {
    std::byte* result = tree.is_root()
                            ? part.of(call.out).data()
                            : staging_.claim(step, part.bytes, staging_.only(tree.parent));
    // The parent polls the flag's line, so combine a small payload locally and write that line
    // once.
    const bool beside_flag = !tree.is_root() && part.bytes <= StagingBuffers<T>::beside_flag;
    alignas(Word) std::array<std::byte, StagingBuffers<T>::beside_flag> small{};
    std::byte* partial = beside_flag ? small.data() : result;

    ConstBytes so_far = part.of(call.in);
    staging_.await_each(children_of(tree), step, part.bytes, [&](int, ConstBytes child) {
      team_.combine(partial, so_far, child, call);
      so_far = {partial, part.bytes};
    });
    team_.copy(result, so_far);
    if (!tree.is_root()) staging_.publish(step);
  }

  void down(const Tree& tree, Step step, Bytes data) {
    const ConstBytes arrived =
        tree.is_root() ? data : staging_.await(tree.parent, step, data.size());
    if (tree.is_leaf()) {
      team_.copy(data.data(), arrived);
      return;
    }
    // Post for the children first. This rank's own copy then reads from its own cache.
    std::byte* post = staging_.claim(step, data.size(), children_of(tree));
    team_.copy(post, arrived);
    staging_.publish(step);
    team_.copy(data.data(), arrived);
  }

  Team<T> team_;
  std::size_t chunk_;
  StagingBuffers<T> staging_;
};

inline constexpr Parameter tree_chunk = chunk_parameter("8K");
inline constexpr Parameter tree_radix{.name = "radix",
                                      .help = "The most children of a rank within one group",
                                      .preset = "16",
                                      .min = 1,
                                      .max = 4096};

/// A communicator's trees that follow the node, one for each root.
class NestedTrees {
 public:
  NestedTrees(const Comm& comm, const Arguments& arguments)
      : comm_(comm), levels_(levels_of(arguments)), radix_(arguments.integer(tree_radix)) {}

  const Tree& from(int root) {
    const auto [place, is_new] = trees_.try_emplace(root);
    if (is_new) {
      place->second =
          nested_tree(comm_, root, levels_, [&](Rooted at) { return Tree::kary(at, radix_); });
    }
    return place->second;
  }

 private:
  const Comm& comm_;
  std::vector<Level> levels_;
  int radix_;
  std::map<int, Tree> trees_;
};

template <Transport T>
class SharedTree final : public Plan {
 public:
  SharedTree(const Team<T>& team, const Arguments& arguments)
      : trees_(team.comm, arguments),
        passes_(team, whole_lines(arguments[tree_chunk]), "the buffers of shm_tree") {}

  void run(const Call& call) override {
    const Tree& tree = trees_.from(call.root);
    if (call.collective == Collective::bcast) {
      passes_.bcast(tree, call);
    } else if (call.collective == Collective::reduce) {
      passes_.reduce(tree, call);
    } else {
      passes_.allreduce(tree, tree, call);
    }
  }

 private:
  NestedTrees trees_;
  TreePasses<T> passes_;
};

template <class On>
void add_shared_tree(Registry& registry) {
  for (const Collective collective :
       {Collective::barrier, Collective::bcast, Collective::reduce, Collective::allreduce}) {
    registry.add({collective,
                  "shm_tree",
                  "Flags and shared buffers along a tree that follows the node",
                  On::template direct<SharedTree>(),
                  {tree_radix, nest_by, tree_chunk},
                  falls_back_to("shm_partitioned", unless_commutative)});
  }
}

}  // namespace shmsim::collectives
