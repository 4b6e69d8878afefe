// A bcast with one copy for each rank, down a tree that follows the node. A rank reads each chunk
// from its parent's own buffer, and then posts where its children find it.
#pragma once

#include "shmsim/algorithms/collectives/shared/cma_direct.hpp"
#include "shmsim/algorithms/collectives/shared/shared_tree.hpp"

namespace shmsim::collectives {

inline constexpr Parameter cma_tree_chunk =
    lines_parameter("chunk", "Bytes that a rank reads from its parent at a time", "16K");

template <Transport T>
class CmaTree final : public Plan {
 public:
  CmaTree(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        chunk_(whole_lines(arguments[cma_tree_chunk])),
        trees_(team.comm, arguments),
        staging_(team, 0, "the flags of cma_tree"),
        peers_(team) {}

  void run(const Call& call) override {
    const Tree& tree = trees_.from(call.root);
    Step step = 0;
    for_each_chunk(call.out.size(), chunk_, [&](Extent part) {
      const Bytes data = part.of(call.out);
      step = staging_.next_step(call.out.size());
      if (!tree.is_root()) {
        peers_.read(data, tree.parent, staging_.await_address(tree.parent, step));
      }
      if (!tree.is_leaf()) {
        staging_.post(step, bytes_of(RemoteAddress::of(data.data())), children_of(tree));
      }
      staging_.finish(step);
    });
    staging_.await_finished(children_of(tree), step);
  }

 private:
  Team<T> team_;
  std::size_t chunk_;
  NestedTrees trees_;
  StagingBuffers<T> staging_;
  PeerMemory<T> peers_;
};

template <class On>
void add_cma_tree(Registry& registry) {
  registry.add({Collective::bcast,
                "cma_tree",
                "Each rank reads its parent's buffer, along a tree that follows the node",
                On::template direct<CmaTree>(),
                {tree_radix, nest_by, cma_tree_chunk},
                falls_back_to("shm_tree", unless_single_copy)});
}

}  // namespace shmsim::collectives
