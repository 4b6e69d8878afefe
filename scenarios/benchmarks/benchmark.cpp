#include "shmsim/scenarios/benchmarks/benchmark.hpp"

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/benchmarks/family.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {

void validate(const Benchmark& benchmark, int ranks) {
  family_of(benchmark.op).validate(benchmark, ranks);
  if (benchmark.root < 0 || benchmark.root >= ranks) {
    throw InputError("--root: {} is not among the ranks, 0 to {}", benchmark.root, ranks - 1);
  }
}

Shape shape_of(const Benchmark& benchmark, int ranks) {
  Shape shape{.collective = collective_of(benchmark.op).value(), .ranks = ranks};
  if (benchmark.op == Op::barrier) return shape;
  shape.bytes = benchmark.bytes;
  const bool typed = reduces(shape.collective) || benchmark.op == Op::bcast;
  if (typed && benchmark.bytes % size_of(benchmark.type) == 0) shape.type = benchmark.type;
  if (benchmark.op == Op::reduce_scatter_block) {
    shape.bytes = round_up(shape.bytes, ranks * size_of(shape.type));
  }
  shape.blocks_vary = benchmark.op == Op::reduce_scatter && shape.elements() % ranks != 0;
  return shape;
}

}  // namespace shmsim
