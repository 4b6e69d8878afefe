// A reduction that divides the arithmetic among all ranks. Each rank posts a chunk of its vector,
// combines one partition of every rank's chunk, and posts that result for the ranks that need it.
//
// Two steps for each chunk. A rank copies n in, combines n and, in an allreduce, copies n out,
// however many ranks there are. Operands stay in order.
#pragma once

#include "shmsim/algorithms/collectives/shared/shared_buffer.hpp"

namespace shmsim::collectives {

inline constexpr Parameter partitioned_chunk = chunk_parameter("128K");
inline constexpr Parameter min_partition{
    .name = "partition",
    .help = "The least that a rank combines; fewer ranks take part in a short vector",
    .preset = "512",
    .min = line_bytes,
    .max = 16 * mib};

/// A vector in one partition of whole lines for each rank. Those of the last ranks may be empty.
class Partitions {
 public:
  Partitions(std::size_t bytes, int ranks, std::size_t least)
      : bytes_(bytes), length_(std::max(least, round_up(divide_up(bytes, ranks), line_bytes))) {}

  Extent operator[](int rank) const {
    const std::size_t offset = std::min(bytes_, rank * length_);
    return {offset, std::min(length_, bytes_ - offset)};
  }

  /// The number of partitions that are not empty.
  std::size_t count() const { return divide_up(bytes_, length_); }

 private:
  std::size_t bytes_;
  std::size_t length_;
};

template <Transport T>
class PartitionedReduction final : public Plan {
 public:
  PartitionedReduction(const Team<T>& team, const Arguments& arguments)
      : team_(team),
        chunk_(whole_lines(arguments[partitioned_chunk])),
        min_partition_(whole_lines(arguments[min_partition])),
        staging_(team, chunk_, "the buffers of shm_partitioned") {}

  void run(const Call& call) override {
    for_each_chunk(call.in.size(), chunk_, [&](Extent chunk) { reduce(call, chunk); });
  }

 private:
  void reduce(const Call& call, Extent chunk) {
    const Partitions partitions(chunk.bytes, team_.size, min_partition_);
    const auto workers = staging_.everyone().first(partitions.count());
    const Extent own = partitions[team_.rank];
    const ConstBytes in = chunk.of(call.in);
    const bool to_all = call.collective == Collective::allreduce;

    const Step operands = staging_.next_step(call.in.size());
    std::byte* post = staging_.claim(operands, chunk.bytes, workers);
    team_.copy(post, in.first(own.offset));
    team_.copy(post + own.end(), in.subspan(own.end()));
    staging_.publish(operands);

    // Every result is posted as if it were as long as the first.
    const Step results = staging_.next_step(call.in.size());
    const std::size_t result_bytes = partitions[0].bytes;
    if (own.bytes > 0) {
      std::byte* result = staging_.claim(results, result_bytes,
                                         to_all ? staging_.everyone() : staging_.only(call.root));
      combine_posts(
          team_, staging_, operands, chunk.bytes, team_.size,
          [&](int, ConstBytes operand) { return own.of(operand); }, own.of(in), result, call);
      staging_.publish(results);
    }

    if (to_all || team_.rank == call.root) {
      const auto copy_out = [&](int rank, const std::byte* result) {
        team_.copy(partitions[rank].of(chunk.of(call.out)).data(),
                   {result, partitions[rank].bytes});
      };
      copy_out(team_.rank, staging_.payload(team_.rank, results, result_bytes));
      staging_.await_each(workers, results, result_bytes,
                          [&](int rank, ConstBytes result) { copy_out(rank, result.data()); });
    }
    if (to_all) {
      staging_.all_have_begun(operands);
    } else {
      staging_.finish(results);
    }
  }

  Team<T> team_;
  std::size_t chunk_;
  std::size_t min_partition_;
  StagingBuffers<T> staging_;
};

template <class On>
void add_partitioned(Registry& registry) {
  for (const Collective collective : {Collective::reduce, Collective::allreduce}) {
    registry.add({collective,
                  "shm_partitioned",
                  "Each rank combines one partition of all shared buffers",
                  On::template direct<PartitionedReduction>(),
                  {partitioned_chunk, min_partition}});
  }
}

}  // namespace shmsim::collectives
