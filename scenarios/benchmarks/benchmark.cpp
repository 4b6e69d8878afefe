#include "shmsim/scenarios/benchmarks/benchmark.hpp"

#include <algorithm>
#include <iterator>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"

namespace shmsim {

std::span<const Op* const> all_ops() {
  static const std::vector<const Op*> all = [] {
    std::vector<const Op*> ops;
    for (const auto table : {point_to_point_ops, collective_ops, halo_ops, communicator_ops,
                             contiguous_ops, gups_ops, strided_ops}) {
      std::ranges::copy(table(), std::back_inserter(ops));
    }
    return ops;
  }();
  return all;
}

std::vector<std::string_view> op_names() {
  return names_of(all_ops(), &Op::name);
}

const Op* find_op(std::string_view name) {
  return all_ops()[parse_choice("operation", name, op_names())];
}

std::size_t position_of(const Op* op) {
  return std::ranges::find(all_ops(), op) - all_ops().begin();
}

void validate(const Benchmark& benchmark, int ranks) {
  benchmark.op->validate(benchmark, ranks);
  if (benchmark.root < 0 || benchmark.root >= ranks) {
    throw InputError("--root: {} is not among the ranks, 0 to {}", benchmark.root, ranks - 1);
  }
}

std::vector<const Algorithm*> algorithms_of(const Op& op, const Registry& registry) {
  std::vector<const Algorithm*> algorithms = registry.algorithms(op.any_collective().value());
  if (op.is_nonblocking()) {
    std::erase_if(algorithms, [](const Algorithm* one) { return !can_be_schedule(*one); });
  }
  return algorithms;
}

std::span<const Parameter> benchmark_parameters() {
  static const std::vector<Parameter> all = [] {
    std::vector<Parameter> parameters;
    for (const Op* op : all_ops()) {
      for (const Parameter& parameter : op->parameters()) {
        if (find_named(parameters, parameter.name) == nullptr) parameters.push_back(parameter);
      }
    }
    parameters.insert(parameters.end(), conditions.begin(), conditions.end());
    return parameters;
  }();
  return all;
}

std::size_t value_in(const Benchmark& benchmark, const Parameter& parameter) {
  const auto given = benchmark.parameters.find(parameter.name);
  return given != benchmark.parameters.end() ? given->second
                                             : parameter.parse_whole(parameter.preset);
}

BenchmarkRank::BenchmarkRank(Comm& comm, const Benchmark& benchmark)
    : comm_(comm),
      endpoint_(comm.endpoint()),
      benchmark_(benchmark),
      needs_barrier_(needs_barrier(benchmark)),
      delays_(benchmark, comm.rank()) {}

void BenchmarkRank::between_calls() {
  traffic_ = endpoint_.traffic;
  prepare_next_call();
  arrive();
}

void BenchmarkRank::start_timing() {
  if (!delays_.any()) return;
  delays_ = {benchmark_, comm_.rank()};
  comm_.barrier();
  arrive();
}

void BenchmarkRank::arrive() {
  if (needs_barrier_) comm_.barrier();
  if (delays_.any()) endpoint_.transport().compute(delays_.next());
  endpoint_.traffic = {};
}

std::unique_ptr<BenchmarkRank> start_benchmark(Comm& comm, const Benchmark& benchmark,
                                               Content content, std::size_t cache_bytes) {
  std::unique_ptr<BenchmarkRank> rank =
      benchmark.op->make_rank(comm, benchmark, content, cache_bytes);
  comm.barrier();
  comm.endpoint().traffic = {};
  rank->start_timing();
  return rank;
}

}  // namespace shmsim
