// The benchmarks that call one collective repeatedly.
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/payload_rank.hpp"

namespace shmsim {
namespace {

/// The limit for collectives in which each rank has a block for every other, since their memory
/// grows with the square of the number of ranks.
constexpr int max_ranks_with_all_pairs = 4096;

CallSpec spec_of(const Benchmark& benchmark, int ranks) {
  const Shape shape = shape_of(benchmark, ranks);
  CallSpec spec{shape.collective, shape.bytes, shape.type, benchmark.reduction, benchmark.root};
  if (!scatters_result(shape.collective)) return spec;

  // As in OSU's benchmark, the first ranks each get one of the leftover elements.
  const std::size_t element = size_of(shape.type);
  const auto longer = static_cast<int>(shape.elements() % ranks);
  spec.bytes = shape.elements() / ranks * element;
  if (shape.blocks_vary) {
    spec.block_bytes = [=, least = spec.bytes](int /*from*/, int to) {
      return to < longer ? least + element : least;
    };
  }
  return spec;
}

class CollectiveRank final : public PayloadRank {
 public:
  using PayloadRank::PayloadRank;

  void call() override { comm_.run(call_, benchmark_.choice()); }
  CallDetails details() const override { return {comm_.shape_of(call_)}; }
};

class CollectiveOp final : public PayloadOp {
 public:
  CollectiveOp(Collective collective, std::string_view bytes_help)
      : PayloadOp(name_of(collective, collective_names), bytes_help), collective_(collective) {}

  std::optional<Collective> collective() const override { return collective_; }

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t cache_bytes) const override {
    return std::make_unique<CollectiveRank>(
        comm, benchmark, payload_of(benchmark, comm.rank(), comm.size()), content, cache_bytes);
  }

  /// Only reductions need whole elements. The other collectives take any size, and use bytes if it
  /// is not a multiple of the type's size.
  void validate(const Benchmark& benchmark, int ranks) const override {
    const std::size_t element = size_of(benchmark.type);
    if (reduces(collective_) && benchmark.bytes % element != 0) {
      throw InputError(
          "--bytes: {} of {} takes a multiple of {}, not {}; --type int8 takes any size", name(),
          name_of(benchmark.type, type_names), element, benchmark.bytes);
    }
    const bool all_pairs = collective_ == Collective::allgather ||
                           collective_ == Collective::alltoall || scatters_result(collective_);
    if (all_pairs && ranks > max_ranks_with_all_pairs) {
      throw InputError("--ranks: {} takes at most {} ranks, not {}", name(),
                       max_ranks_with_all_pairs, ranks);
    }
  }

  bool has_size() const override { return collective_ != Collective::barrier; }
  bool synchronises_ranks(const Benchmark& /*benchmark*/) const override {
    return collective_ == Collective::barrier;
  }

  ExecutedAlgorithm executed(const Benchmark& benchmark, const Library& library,
                             const std::vector<CallDetails>& details) const override {
    const Selection selection = library.select(details.back().shape, benchmark.choice());
    return {std::string(selection.ran().algorithm->name), selection.extrapolated};
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const override {
    return {spec_of(benchmark, ranks), rank, ranks};
  }

  Collective collective_;
};

}  // namespace

Shape shape_of(const Benchmark& benchmark, int ranks) {
  const Collective collective = benchmark.op->collective().value();
  Shape shape{.collective = collective, .ranks = ranks};
  if (collective == Collective::barrier) return shape;
  shape.bytes = benchmark.bytes;
  shape.root_is_first = root_is_first(collective, benchmark.root);
  const bool typed = reduces(collective) || collective == Collective::bcast;
  if (typed && benchmark.bytes % size_of(benchmark.type) == 0) shape.type = benchmark.type;
  if (collective == Collective::reduce_scatter_block) {
    shape.bytes = round_up(shape.bytes, ranks * size_of(shape.type));
  }
  shape.blocks_vary = collective == Collective::reduce_scatter && shape.elements() % ranks != 0;
  return shape;
}

std::vector<const Op*> collective_ops() {
  static const std::vector<CollectiveOp> table{
      {Collective::barrier, "unused"},
      {Collective::bcast, "the whole vector"},
      {Collective::reduce, "the whole vector"},
      {Collective::allreduce, "the whole vector"},
      {Collective::gather, "the block of one rank"},
      {Collective::scatter, "the block of one rank"},
      {Collective::allgather, "the block of one rank"},
      {Collective::alltoall, "the block from one rank to another"},
      {Collective::reduce_scatter, "the whole vector"},
      {Collective::scan, "the whole vector"},
      {Collective::reduce_scatter_block, "the whole vector, rounded up to equal blocks"},
      {Collective::exscan, "the whole vector"},
  };
  return ops_in(table);
}

}  // namespace shmsim
