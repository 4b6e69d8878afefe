// The benchmarks that call one collective repeatedly.
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/buffered.hpp"

namespace shmsim {
namespace {

/// The limit for collectives in which each rank has a block for every other, since their memory
/// grows with the square of the number of ranks.
constexpr int max_ranks_with_all_pairs = 4096;

Problem problem_of(const Benchmark& benchmark, int ranks) {
  const Shape shape = shape_of(benchmark, ranks);
  Problem problem{shape.collective, shape.bytes, shape.type, benchmark.reduction, benchmark.root};
  if (!scatters_result(shape.collective)) return problem;

  // As in OSU's benchmark, the first ranks each get one of the leftover elements.
  const std::size_t element = size_of(shape.type);
  const auto longer = static_cast<int>(shape.elements() % ranks);
  problem.bytes = shape.elements() / ranks * element;
  if (shape.blocks_vary) {
    problem.block_bytes = [=, least = problem.bytes](int /*from*/, int to) {
      return to < longer ? least + element : least;
    };
  }
  return problem;
}

class Calling final : public BufferedExercise {
 public:
  using BufferedExercise::BufferedExercise;

  void call() override { comm_.run(call_, benchmark_.choice()); }
  Findings findings() const override { return {comm_.shape_of(call_)}; }
};

class Collectives final : public BufferedFamily<Calling> {
 public:
  /// Only reductions need whole elements. The other collectives take any size, and use bytes if it
  /// is not a multiple of the type's size.
  void validate(const Benchmark& benchmark, int ranks) const override {
    const std::string_view op = name_of(benchmark.op, op_names);
    const std::size_t element = size_of(benchmark.type);
    if (reduces(*collective_of(benchmark.op)) && benchmark.bytes % element != 0) {
      throw InputError(
          "--bytes: {} of {} takes a multiple of {}, not {}; --type int8 takes any size", op,
          name_of(benchmark.type, type_names), element, benchmark.bytes);
    }
    const bool all_pairs = benchmark.op == Op::allgather || benchmark.op == Op::alltoall ||
                           scatters_result(*collective_of(benchmark.op));
    if (all_pairs && ranks > max_ranks_with_all_pairs) {
      throw InputError("--ranks: {} takes at most {} ranks, not {}", op, max_ranks_with_all_pairs,
                       ranks);
    }
  }

  bool has_size(Op op) const override { return op != Op::barrier; }
  bool keeps_in_step(const Benchmark& benchmark) const override {
    return benchmark.op == Op::barrier;
  }

  Ran ran(const Benchmark& benchmark, const Library& library,
          std::span<const Findings> findings) const override {
    const Selection selection = library.select(findings.back().shape, benchmark.choice());
    return {std::string(selection.ran().algorithm->name), selection.extrapolated};
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const override {
    return {problem_of(benchmark, ranks), rank, ranks};
  }
};

}  // namespace

const Family& collective_family() {
  static const Collectives family;
  return family;
}

}  // namespace shmsim
