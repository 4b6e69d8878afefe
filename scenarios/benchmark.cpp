#include "shmsim/scenarios/benchmark.hpp"

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/payload.hpp"

namespace shmsim {

void validate(const Benchmark& benchmark, int ranks) {
  const std::string_view op = name_of(benchmark.op, op_names);
  const std::optional<Collective> collective = collective_of(benchmark.op);
  if (!collective && ranks < 2) {
    throw InputError("--ranks: {} needs at least 2 ranks", op);
  }
  if (benchmark.root < 0 || benchmark.root >= ranks) {
    throw InputError("--root: {} is not among the ranks, 0 to {}", benchmark.root, ranks - 1);
  }
  const std::size_t element = size_of(benchmark.type);
  if (collective && reduces(*collective) && benchmark.bytes % element != 0) {
    throw InputError("--bytes: {} of {} takes a multiple of {}, not {}; --type int8 takes any size",
                     op, name_of(benchmark.type, type_names), element, benchmark.bytes);
  }
}

Shape shape_of(const Benchmark& benchmark, int ranks) {
  Shape shape{.collective = collective_of(benchmark.op).value(), .ranks = ranks};
  if (benchmark.op == Op::barrier) return shape;
  shape.bytes = benchmark.bytes;
  const bool typed = reduces(shape.collective) || benchmark.op == Op::bcast;
  if (typed && benchmark.bytes % size_of(benchmark.type) == 0) shape.type = benchmark.type;
  shape.blocks_vary = benchmark.op == Op::reduce_scatter && shape.elements() % ranks != 0;
  return shape;
}

}  // namespace shmsim
