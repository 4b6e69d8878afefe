// Single-step collectives on shared memory. A rank that has data posts it, a chunk at a time. A
// rank that needs the data copies or combines it directly from that rank's buffer.
//
// Each chunk takes one step. Each byte is copied twice, and the copies overlap from the second
// chunk on. A rank may read from all others, so this suits small groups, or a single source.
#pragma once

#include <bit>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/staging_buffers.hpp"

namespace shmsim::collectives {

inline constexpr Parameter buffer_chunk = chunk_parameter("16K");
inline constexpr Parameter buffer_count{
    .name = "buffers",
    .help = "Chunks that a rank can post ahead of its readers; rounded down to a power of two",
    .preset = "4",
    .min = 4,
    .max = 16};

/// Combines the posts of the first `count` ranks into `result`. It does so in rank order, so that
/// every rank gets a bit-identical result. `operand(owner, post)` selects the part of a post to
/// use. `own` is this rank's operand, and may alias `result` only on ranks 0 and 1.
template <Transport T, class Operand>
void combine_posts(const Team<T>& team, const StagingBuffers<T>& staging, Step step,
                   std::size_t post_bytes, int count, Operand operand, ConstBytes own,
                   std::byte* result, const Call& call) {
  std::optional<ConstBytes> so_far;
  const auto add = [&](ConstBytes next) {
    if (so_far) team.combine(result, *so_far, next, call);
    so_far = so_far ? ConstBytes{result, next.size()} : next;
  };
  staging.await_each(staging.everyone().first(count), step, post_bytes,
                     [&](int owner, ConstBytes post) {
                       if (owner == team.rank + 1) add(own);
                       add(operand(owner, post));
                     });
  if (team.rank + 1 == count) add(own);
  team.copy(result, *so_far);
}

template <Transport T>
class SharedBuffer final : public Plan {
 public:
  SharedBuffer(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        chunk_(whole_lines(arguments[buffer_chunk])),
        slice_(std::max(whole_lines(chunk_ / std::max(1, team.size - 1)), line_bytes)),
        staging_(team, std::max(chunk_, slice_ * team.size), "the buffers of shm_buffer",
                 StagingBuffers<T>::beside_flag, std::bit_floor(arguments[buffer_count])) {}

  void run(const Call& call) override {
    switch (call.collective) {
      case Collective::bcast: in_steps<&SharedBuffer::bcast>(call, call.out.size(), chunk_); break;
      case Collective::reduce: in_steps<&SharedBuffer::reduce>(call, call.in.size(), chunk_); break;
      case Collective::allreduce:
        in_steps<&SharedBuffer::allreduce>(call, call.in.size(), chunk_);
        break;
      case Collective::scan: in_steps<&SharedBuffer::scan>(call, call.in.size(), chunk_); break;
      case Collective::exscan: in_steps<&SharedBuffer::exscan>(call, call.in.size(), chunk_); break;
      case Collective::gather:
        in_steps<&SharedBuffer::gather>(call, call.out_blocks.block_bytes(), chunk_);
        break;
      case Collective::allgather:
        in_steps<&SharedBuffer::allgather>(call, call.in.size(), chunk_);
        break;
      case Collective::scatter:
        in_steps<&SharedBuffer::scatter>(call, call.in_blocks.block_bytes(), slice_);
        break;
      case Collective::alltoall:
        in_steps<&SharedBuffer::alltoall>(call, call.in_blocks.block_bytes(), slice_);
        break;
      case Collective::reduce_scatter:
      case Collective::reduce_scatter_block:
        if (call.in_blocks.vary()) {
          in_steps<&SharedBuffer::reduce_scatter_varying>(call, largest_block(call), slice_);
        } else {
          in_steps<&SharedBuffer::reduce_scatter>(call, call.in_blocks.block_bytes(), slice_);
        }
        break;
      case Collective::barrier: break;
    }
  }

 private:
  template <auto do_step>
  [[gnu::flatten]] void in_steps(const Call& call, std::size_t bytes, std::size_t chunk) {
    for_each_chunk(bytes, chunk,
                   [&](Extent part) { (this->*do_step)(call, staging_.next_step(bytes), part); });
  }

  void bcast(const Call& call, Step step, Extent part) {
    if (team_.rank == call.root) {
      staging_.post(step, part.of(call.out), staging_.everyone());
    } else {
      team_.copy(part.of(call.out).data(), staging_.await(call.root, step, part.bytes));
      staging_.finish(step);
    }
  }

  void reduce(const Call& call, Step step, Extent part) {
    if (team_.rank != call.root) {
      staging_.post(step, part.of(call.in), staging_.only(call.root));
      return;
    }
    if (overwrites_own(call)) staging_.post(step, part.of(call.in), {});
    combine_first(team_.size, call, step, part);
    staging_.finish(step);
  }

  void allreduce(const Call& call, Step step, Extent part) {
    staging_.post(step, part.of(call.in), staging_.everyone());
    combine_first(team_.size, call, step, part);
    staging_.all_have_begun(step);
  }

  void scan(const Call& call, Step step, Extent part) {
    const auto higher = staging_.everyone().subspan(team_.rank + 1);
    if (!higher.empty() || overwrites_own(call)) staging_.post(step, part.of(call.in), higher);
    combine_first(team_.rank + 1, call, step, part);
    staging_.finish(step);
  }

  void exscan(const Call& call, Step step, Extent part) {
    const auto higher = staging_.everyone().subspan(team_.rank + 1);
    if (!higher.empty()) staging_.post(step, part.of(call.in), higher);
    if (team_.rank > 0) combine_first(team_.rank, call, step, part);
    staging_.finish(step);
  }

  void gather(const Call& call, Step step, Extent part) {
    if (team_.rank != call.root) {
      staging_.post(step, part.of(call.in), staging_.only(call.root));
      return;
    }
    collect(call, step, part);
    staging_.finish(step);
  }

  void allgather(const Call& call, Step step, Extent part) {
    staging_.post(step, part.of(call.in), staging_.everyone());
    collect(call, step, part);
    staging_.all_have_begun(step);
  }

  void scatter(const Call& call, Step step, Extent part) {
    if (team_.rank == call.root) {
      post_slices(call, step, part);
      team_.copy(part.of(call.out).data(), part.of(call.in_block(team_.rank)));
    } else {
      const ConstBytes post = staging_.await(call.root, step, all_slices(part));
      team_.copy(part.of(call.out).data(), own_slice(call.root, post, part));
      staging_.finish(step);
    }
  }

  void alltoall(const Call& call, Step step, Extent part) {
    post_slices(call, step, part);
    team_.copy(part.of(call.out_block(team_.rank)).data(), part.of(call.in_block(team_.rank)));
    staging_.await_each(
        staging_.everyone(), step, all_slices(part), [&](int owner, ConstBytes post) {
          team_.copy(part.of(call.out_block(owner)).data(), own_slice(owner, post, part));
        });
    staging_.all_have_begun(step);
  }

  void reduce_scatter(const Call& call, Step step, Extent part) {
    post_slices(call, step, part);
    combine_posts(
        team_, staging_, step, all_slices(part), team_.size,
        [&](int owner, ConstBytes post) { return own_slice(owner, post, part); },
        part.of(call.in_block(team_.rank)), part.of(call.out).data(), call);
    staging_.all_have_begun(step);
  }

  std::size_t largest_block(const Call& call) const {
    std::size_t bytes = 0;
    for (int rank = 0; rank < team_.size; ++rank)
      bytes = std::max(bytes, call.in_blocks[rank].bytes);
    return bytes;
  }

  /// Each slice has room for a part of the largest block. In place, a rank posts its own too, since
  /// its result may overlap that.
  void reduce_scatter_varying(const Call& call, Step step, Extent part) {
    const auto within = [&](ConstBytes block) {
      const std::size_t offset = std::min(part.offset, block.size());
      return Extent{offset, std::min(part.bytes, block.size() - offset)};
    };
    const auto part_for = [&](int rank) {
      return within(call.in_block(rank)).of(call.in_block(rank));
    };
    const std::size_t post_bytes = part.bytes * team_.size;
    std::byte* post = staging_.claim(step, post_bytes, staging_.everyone());
    for (int rank = 0; rank < team_.size; ++rank) {
      if (rank != team_.rank || in_place(call))
        team_.copy(post + rank * part.bytes, part_for(rank));
    }
    staging_.publish(step);

    const Extent result = within(call.in_block(team_.rank));
    const Extent slice{team_.rank * part.bytes, result.bytes};
    const ConstBytes own =
        in_place(call) ? slice.of(ConstBytes{post, post_bytes}) : part_for(team_.rank);
    combine_posts(
        team_, staging_, step, post_bytes, team_.size,
        [&](int, ConstBytes posted) { return slice.of(posted); }, own,
        call.out.data() + result.offset, call);
    staging_.all_have_begun(step);
  }

  /// Whether a reduction in place writes its first result before it has read this rank's operand.
  bool overwrites_own(const Call& call) const { return team_.rank > 1 && in_place(call); }

  void combine_first(int count, const Call& call, Step step, Extent part) {
    const ConstBytes own =
        overwrites_own(call)
            ? ConstBytes{staging_.payload(team_.rank, step, part.bytes), part.bytes}
            : part.of(call.in);
    combine_posts(
        team_, staging_, step, part.bytes, count, [](int, ConstBytes post) { return post; }, own,
        part.of(call.out).data(), call);
  }

  void collect(const Call& call, Step step, Extent part) {
    team_.copy(part.of(call.out_block(team_.rank)).data(), part.of(call.in));
    staging_.await_each(staging_.everyone(), step, part.bytes, [&](int owner, ConstBytes post) {
      team_.copy(part.of(call.out_block(owner)).data(), post);
    });
  }

  // When each rank gets different data, a post holds one slice for every other rank.

  std::size_t all_slices(Extent part) const { return part.bytes * (team_.size - 1); }

  ConstBytes own_slice(int owner, ConstBytes post, Extent part) const {
    return post.subspan((team_.rank - (team_.rank > owner ? 1 : 0)) * part.bytes, part.bytes);
  }

  void post_slices(const Call& call, Step step, Extent part) {
    std::byte* post = staging_.claim(step, all_slices(part), staging_.everyone());
    if (part.bytes == call.in_blocks.block_bytes()) {
      const Extent own = call.in_blocks[team_.rank];
      team_.copy(post, call.in.first(own.offset));
      team_.copy(post + own.offset, call.in.subspan(own.end(), all_slices(part) - own.offset));
    } else {
      for (int rank = 0; rank < team_.size; ++rank) {
        if (rank == team_.rank) continue;
        team_.copy(post, part.of(call.in_block(rank)));
        post += part.bytes;
      }
    }
    staging_.publish(step);
  }

  Team<T> team_;
  std::size_t chunk_;
  std::size_t slice_;
  StagingBuffers<T> staging_;
};

template <class On>
void add_shared_buffer(Registry& registry) {
  struct Entry {
    Collective collective;
    std::string_view summary;
    std::string_view if_blocks_vary;
  };
  using enum Collective;
  for (const Entry& entry : std::initializer_list<Entry>{
           {bcast, "All copy from the root's shared buffer, in a pipeline"},
           {reduce, "The root combines out of each rank's shared buffer"},
           {allreduce, "Each rank combines out of every shared buffer"},
           {scan, "Each rank combines out of the lower ranks' shared buffers"},
           {gather, "The root copies from each rank's shared buffer", "basic_linear"},
           {allgather, "Each rank copies from every shared buffer", "ring"},
           {scatter, "Each rank copies its part of the root's shared buffer", "linear_nb"},
           {alltoall, "Each rank copies its part of every shared buffer", "linear"},
           {reduce_scatter, "Each rank combines its part of every shared buffer"},
           {reduce_scatter_block, "Each rank combines its part of every shared buffer"},
           {exscan, "Each rank combines out of the lower ranks' shared buffers"},
       }) {
    registry.add({entry.collective,
                  "shm_buffer",
                  entry.summary,
                  On::template direct<SharedBuffer>(),
                  {buffer_chunk, buffer_count},
                  [fallback = entry.if_blocks_vary](const Shape& shape, const Arguments&) {
                    return fallback.empty() ? std::nullopt : unless_blocks_equal(shape, fallback);
                  }});
  }
}

}  // namespace shmsim::collectives
