// The benchmarks that call one collective repeatedly, in its plain, vector or non-blocking form.
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/block_sizes.hpp"
#include "shmsim/scenarios/benchmarks/overlap.hpp"
#include "shmsim/scenarios/benchmarks/payload_rank.hpp"
#include "shmsim/scenarios/nonblocking/schedules.hpp"

namespace shmsim {
namespace {

/// The limit for collectives in which each rank has a block for every other, since their memory
/// grows with the square of the number of ranks.
constexpr int max_ranks_with_all_pairs = 4096;

CallSpec spec_of(const Benchmark& benchmark, int ranks) {
  const Shape shape = shape_of(benchmark, ranks);
  CallSpec spec{shape.collective, shape.bytes, shape.type, benchmark.reduction, benchmark.root};
  if (benchmark.op->has_varying_blocks()) {
    spec.block_bytes =
        blocks_with_mean(word_in<BlockSizes>(benchmark, block_sizes), benchmark.bytes, ranks);
    spec.reversed = false;
  }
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

/// shmsim's own library has no schedules, and takes MPICH's.
Schedules schedules_in(const Library& library) {
  return schedules_of(library.name(), "mpich");
}

class CollectiveRank : public PayloadRank {
 public:
  using PayloadRank::PayloadRank;

  void call() override { comm_.run(call_, benchmark_.choice()); }
  CallDetails details() const override { return {comm_.shape_of(call_)}; }

 protected:
  void run_as_schedule(Comm& comm) {
    if (benchmark_.algorithm) return comm.run(call_, benchmark_.choice());
    if (schedule_.empty()) {
      const Schedules schedules = schedules_in(dynamic_cast<const Library&>(comm.library()));
      schedule_ = select_schedule(schedules, comm.shape_of(call_), /*in_place=*/false);
    }
    comm.transport().charge(comm.library().messaging().overheads.collective);
    run_schedule(comm, call_, schedule_);
  }

 private:
  std::string_view schedule_;
};

struct CollectiveForm {
  std::string_view name;  ///< Of the non-blocking call. The blocking one lacks the `i`.
  Collective collective;
  std::string_view bytes_help;
  bool has_varying_blocks = false;
};

class CollectiveOp final : public PayloadOp {
 public:
  CollectiveOp(const CollectiveForm& form, bool nonblocking)
      : PayloadOp(form.name.substr(nonblocking ? 0 : 1), form.bytes_help),
        collective_(form.collective),
        has_varying_blocks_(form.has_varying_blocks),
        nonblocking_(nonblocking) {
    if (has_varying_blocks_) parameters_.push_back(block_sizes);
    if (nonblocking_) parameters_.insert(parameters_.end(), {compute_ns, test_calls});
  }

  std::optional<Collective> any_collective() const override { return collective_; }
  bool is_nonblocking() const override { return nonblocking_; }
  bool has_varying_blocks() const override { return has_varying_blocks_; }
  bool is_basic() const override { return !nonblocking_ && !has_varying_blocks_; }
  std::span<const Parameter> parameters() const override { return parameters_; }

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t cache_bytes) const override {
    return make_in_form<CollectiveRank>(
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
    return collective_ == Collective::barrier && !nonblocking_;
  }

  ExecutedAlgorithm executed(const Benchmark& benchmark, const Library& library,
                             const std::vector<CallDetails>& details) const override {
    if (nonblocking_ && !benchmark.algorithm) {
      const Schedules schedules = schedules_in(library);
      const std::string_view text = select_schedule(schedules, details.back().shape, false);
      return {.name = std::string(text.substr(0, text.find(':'))),
              .reasons = {fmt::format("{}: the schedule of {}", text,
                                      schedules == Schedules::libnbc ? "Open MPI" : "MPICH")}};
    }
    const Selection selection = library.select(details.back().shape, benchmark.choice());
    return {std::string(selection.ran().algorithm->name), selection.extrapolated};
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const override {
    return {spec_of(benchmark, ranks), rank, ranks};
  }

  Collective collective_;
  bool has_varying_blocks_;
  bool nonblocking_;
  std::vector<Parameter> parameters_;
};

}  // namespace

Shape shape_of(const Benchmark& benchmark, int ranks) {
  const Collective collective = benchmark.op->any_collective().value();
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
  if (benchmark.op->has_varying_blocks()) {
    shape.blocks_vary = true;
    if (collective != Collective::allgather) shape.bytes = 0;
  }
  return shape;
}

std::vector<const Op*> collective_ops() {
  using enum Collective;
  static const std::vector<CollectiveForm> forms{
      {"ibarrier", barrier, "unused"},
      {"ibcast", bcast, "the whole vector"},
      {"ireduce", reduce, "the whole vector"},
      {"iallreduce", allreduce, "the whole vector"},
      {"igather", gather, "the block of one rank"},
      {"iscatter", scatter, "the block of one rank"},
      {"iallgather", allgather, "the block of one rank"},
      {"ialltoall", alltoall, "the block from one rank to another"},
      {"ireduce_scatter", reduce_scatter, "the whole vector"},
      {"iscan", scan, "the whole vector"},
      {"ireduce_scatter_block", reduce_scatter_block,
       "the whole vector, rounded up to equal blocks"},
      {"iexscan", exscan, "the whole vector"},
      {"igatherv", gather, "the mean block of a rank", true},
      {"iscatterv", scatter, "the mean block of a rank", true},
      {"iallgatherv", allgather, "the mean block of a rank", true},
      {"ialltoallv", alltoall, "the mean block from one rank to another", true},
  };
  static const std::vector<CollectiveOp> table = [] {
    std::vector<CollectiveOp> ops;
    for (const bool nonblocking : {false, true}) {
      for (const CollectiveForm& form : forms) ops.emplace_back(form, nonblocking);
    }
    return ops;
  }();
  return ops_in(table);
}

}  // namespace shmsim
