// Reductions in which each rank combines one partition straight from all ranks' own buffers.
//
// A rank starts with its own operand and goes on with its successor's, so that no process has two
// readers at once. The operation is therefore commutative. Only one rank ever reads a partition of
// the operands, so a result can replace it in place.
#pragma once

#include "shmsim/algorithms/collectives/shared/cma_direct.hpp"
#include "shmsim/algorithms/collectives/shared/partitioned.hpp"

namespace shmsim::collectives {

inline constexpr Parameter partition_segment =
    lines_parameter("segment", "Bytes of its partition that a rank combines at a time", "16K");

template <Transport T>
class CmaPartitioned final : public Plan {
 public:
  CmaPartitioned(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        segment_(whole_lines(arguments[partition_segment])),
        min_partition_(whole_lines(arguments[min_partition])),
        staging_(team, 0, "the flags of cma_partitioned"),
        peers_(team) {}

  void run(const Call& call) override {
    const Step posted = staging_.next_step(call.in.size());
    const Buffers own{RemoteAddress::of(call.in.data()), RemoteAddress::of(call.out.data())};
    staging_.post(posted, bytes_of(own), {});
    const Partitions partitions(call.in.size(), team_.size, min_partition_);
    switch (call.collective) {
      case Collective::reduce: reduce(call, posted, partitions[team_.rank]); break;
      case Collective::allreduce: allreduce(call, posted, partitions); break;
      default: reduce_scatter(call, posted);
    }
  }

 private:
  struct Buffers {
    RemoteAddress in;
    RemoteAddress out;
  };

  void reduce(const Call& call, Step posted, Extent own) {
    if (team_.rank == call.root) {
      combine_all(call, posted, own, own.of(call.out));
    } else {
      const Scratch result = team_.comm.scratch(own.bytes, call);
      combine_all(call, posted, own, result);
      const auto root = staging_.template await_address<Buffers>(call.root, posted);
      peers_.write(call.root, root.out + own.offset, result);
    }
    staging_.finish_together(posted);
  }

  void allreduce(const Call& call, Step posted, const Partitions& partitions) {
    combine_all(call, posted, partitions[team_.rank], partitions[team_.rank].of(call.out));
    const Step combined = staging_.next_step(call.in.size());
    staging_.post(combined, bytes_of(RemoteAddress::of(call.out.data())), {});
    for (int ahead = 1; ahead < team_.size; ++ahead) {
      const int peer = (team_.rank + ahead) % team_.size;
      const Extent part = partitions[peer];
      if (part.bytes == 0) continue;
      peers_.read(part.of(call.out), peer, staging_.await_address(peer, combined) + part.offset);
    }
    staging_.finish_together(combined);
  }

  /// In place, the result goes to the start of the vector, which other ranks read.
  void reduce_scatter(const Call& call, Step posted) {
    const Extent own = call.in_blocks[team_.rank];
    const Scratch spare = team_.comm.scratch(in_place(call) ? own.bytes : 0, call);
    const Bytes result = in_place(call) ? Bytes(spare) : call.out.first(own.bytes);
    combine_all(call, posted, own, result);
    staging_.finish_together(posted);
    team_.copy(call.out.data(), result);
  }

  /// Works in segments, so that the partial result stays in the cache.
  void combine_all(const Call& call, Step posted, Extent own, Bytes result) {
    const Scratch space = team_.comm.scratch(std::min(own.bytes, segment_), call);
    for_each_chunk(own.bytes, segment_, [&](Extent part) {
      ConstBytes so_far = part.of(own.of(call.in));
      for (int ahead = 1; ahead < team_.size; ++ahead) {
        const int peer = (team_.rank + ahead) % team_.size;
        const auto buffers = staging_.template await_address<Buffers>(peer, posted);
        const RemoteAddress operand = buffers.in + own.offset + part.offset;
        team_.combine(part.of(result).data(), so_far,
                      peers_.fetch(peer, operand, space.first(part.bytes)), call);
        so_far = part.of(result);
      }
      team_.copy(part.of(result).data(), so_far);
    });
  }

  Team<T> team_;
  std::size_t segment_;
  std::size_t min_partition_;
  StagingBuffers<T> staging_;
  PeerMemory<T> peers_;
};

template <class On>
void add_cma_partitioned(Registry& registry) {
  using enum Collective;
  for (const Collective collective : {reduce, allreduce, reduce_scatter, reduce_scatter_block}) {
    const std::string_view fallback =
        scatters_result(collective) ? "shm_buffer" : "shm_partitioned";
    registry.add({collective,
                  "cma_partitioned",
                  "Each rank combines one partition of all ranks' own buffers",
                  On::template direct<CmaPartitioned>(),
                  {partition_segment, min_partition},
                  [fallback](const Shape& shape, const Arguments&) {
                    return first_of(unless_commutative(shape, fallback),
                                    unless_single_copy(shape, fallback));
                  }});
  }
}

}  // namespace shmsim::collectives
