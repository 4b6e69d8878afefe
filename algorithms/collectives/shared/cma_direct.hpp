// Collectives in which ranks post the addresses of their buffers, and the kernel copies once
// between private buffers, with no message at all. With XPMEM the ranks make that copy themselves.
//
// The kernel serialises the pinning of one process's pages, so only a few ranks at a time access a
// root's buffer (Chakraborty, Subramoni and Panda, "Contention-Aware Kernel-Assisted MPI
// Collectives", 2017). When all ranks read from all others, each starts with its successor, so that
// no process has two readers at once.
#pragma once

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/peer_memory.hpp"
#include "shmsim/algorithms/collectives/shared/staging_buffers.hpp"

namespace shmsim::collectives {

inline constexpr Parameter cma_throttle{.name = "throttle",
                                        .help = "Ranks that reach into the root at one time",
                                        .preset = "4",
                                        .min = 1,
                                        .max = 4096};

template <Transport T>
class ThrottledCma final : public Plan {
 public:
  ThrottledCma(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        throttle_(arguments.integer(cma_throttle)),
        staging_(team, 0, "the flags of cma_throttled"),
        peers_(team) {}

  void run(const Call& call) override {
    const bool gathers = call.collective == Collective::gather;
    const bool scatters = call.collective == Collective::scatter;
    Extent own{0, call.out.size()};
    if (gathers || scatters) own = (gathers ? call.out_blocks : call.in_blocks)[team_.rank];
    const Step step = staging_.next_step(own.bytes);
    if (team_.rank == call.root) {
      staging_.post(step, bytes_of(RemoteAddress::of(scatters ? call.in.data() : call.out.data())),
                    {});
      if (gathers) team_.copy(own.of(call.out).data(), call.in);
      if (scatters) team_.copy(call.out.data(), own.of(call.in));
      staging_.await_finished(staging_.everyone(), step);
      return;
    }

    const RemoteAddress buffer = staging_.await_address(call.root, step);
    const Rooted at{team_.rank, team_.size, call.root};
    if (at.relative() > throttle_) {
      staging_.await_finished(staging_.only(at.absolute(at.relative() - throttle_)), step);
    }
    if (gathers) {
      peers_.write(call.root, buffer + own.offset, call.in);
    } else {
      peers_.read(call.out, call.root, buffer + own.offset);
    }
    staging_.finish(step);
  }

 private:
  Team<T> team_;
  int throttle_;
  StagingBuffers<T> staging_;
  PeerMemory<T> peers_;
};

template <Transport T>
class CmaExchange final : public Plan {
 public:
  CmaExchange(const Team<T>& team, const Arguments& /*arguments*/)
      : team_(team), staging_(team, 0, "the flags of cma_exchange"), peers_(team) {}

  void run(const Call& call) override {
    const Step step = staging_.next_step(call.out_blocks.block_bytes());
    const Extent wanted = call.collective == Collective::alltoall ? call.in_blocks[team_.rank]
                                                                  : Extent{0, call.in.size()};
    staging_.post(step, bytes_of(RemoteAddress::of(call.in.data())), {});
    team_.copy(call.out_block(team_.rank).data(), wanted.of(call.in));
    for (int ahead = 1; ahead < team_.size; ++ahead) {
      const int peer = (team_.rank + ahead) % team_.size;
      peers_.read(call.out_block(peer), peer, staging_.await_address(peer, step) + wanted.offset);
    }
    staging_.finish_together(step);
  }

 private:
  Team<T> team_;
  StagingBuffers<T> staging_;
  PeerMemory<T> peers_;
};

inline MaybeRefusal unless_single_copy(const Shape& shape, std::string_view fallback) {
  return unless(shape.cma || shape.xpmem, "needs cross-memory attach", fallback);
}

inline auto unless_cma_fits(std::string_view if_blocks_vary) {
  return [=](const Shape& shape, const Arguments&) {
    return first_of(unless_blocks_equal(shape, if_blocks_vary),
                    first_of(unless_single_copy(shape, "shm_buffer"),
                             unless(!shape.swap_in_place, "needs separate buffers", "shm_buffer")));
  };
}

template <class On>
void add_cma_direct(Registry& registry) {
  const PlanFactory throttled = On::template direct<ThrottledCma>();
  const PlanFactory exchange = On::template direct<CmaExchange>();
  registry.add({Collective::bcast,
                "cma_throttled",
                "A few ranks at a time read the root's buffer",
                throttled,
                {cma_throttle},
                unless_cma_fits("shm_buffer")});
  registry.add({Collective::gather,
                "cma_throttled",
                "A few ranks at a time write into the root's buffer",
                throttled,
                {cma_throttle},
                unless_cma_fits("basic_linear")});
  registry.add({Collective::scatter,
                "cma_throttled",
                "A few ranks at a time read from the root's buffer",
                throttled,
                {cma_throttle},
                unless_cma_fits("linear_nb")});
  registry.add({Collective::allgather,
                "cma_exchange",
                "Each rank reads every other's buffer in turn",
                exchange,
                {},
                unless_cma_fits("ring")});
  registry.add({Collective::alltoall,
                "cma_exchange",
                "Each rank reads its block of every other's buffer in turn",
                exchange,
                {},
                unless_cma_fits("linear")});
}

}  // namespace shmsim::collectives
