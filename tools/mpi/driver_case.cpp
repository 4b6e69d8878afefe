#include "shmsim/tools/mpi/driver_case.hpp"

#include <algorithm>
#include <climits>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/block_sizes.hpp"
#include "shmsim/scenarios/benchmarks/halo.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "shmsim/scenarios/benchmarks/one_sided.hpp"
#include "shmsim/scenarios/benchmarks/overlap.hpp"
#include "shmsim/scenarios/benchmarks/payload_rank.hpp"

namespace shmsim {
namespace {

/// The operations that driver.c lacks.
constexpr std::array<std::string_view, 3> simulator_ops{"comm_nest", "gups", "strided"};

void refuse_what_the_driver_lacks(const Benchmark& benchmark, int ranks) {
  const Op& op = *benchmark.op;
  if (std::ranges::count(simulator_ops, op.name()) > 0) {
    throw InputError("--op: --mpi cannot time {}; it times all operations except {}", op.name(),
                     fmt::join(simulator_ops, ", "));
  }
  if (benchmark.algorithm && !op.is_basic()) {
    throw InputError("--algorithm: with --mpi, the library chooses the algorithm of {} itself",
                     op.name());
  }
  for (int rank = 0; rank < ranks && op.has_varying_blocks(); ++rank) {
    if (op.buffer_bytes(benchmark, rank, ranks) <= INT_MAX) continue;
    throw InputError("--bytes: with --mpi, the buffers of {} take less than 2G", op.name());
  }
  if (benchmark.path)
    throw InputError("--algorithm: a real library chooses its one-sided path itself");
  if (benchmark.bytes > INT_MAX) throw InputError("--bytes: --mpi takes less than 2G");
  if (!op.is_one_sided() && !op.creates_communicators()) return;
  for (const Parameter& parameter : op.parameters()) {
    const bool is_known =
        parameter.name == one_sided::window_flavor.name || parameter.name == one_sided::sync.name;
    if (is_known || value_in(benchmark, parameter) == parameter.parse_whole(parameter.preset))
      continue;
    throw InputError("--set: --mpi times {} only with {}={}", op.name(), parameter.name,
                     parameter.preset);
  }
}

std::string word_of(const Benchmark& benchmark, const Parameter& parameter) {
  return parameter.format(static_cast<double>(value_in(benchmark, parameter)));
}

/// The options of the vector, neighbourhood and non-blocking forms, and those of skew.
std::string options_of_forms(const Benchmark& benchmark, int ranks) {
  const auto dimensions = static_cast<int>(value_in(benchmark, halo_dimensions));
  const std::string computation = benchmark.parameters.contains(compute_ns.name)
                                      ? std::to_string(value_in(benchmark, compute_ns))
                                      : "-1";
  return fmt::format(
      "blocks={} grid={} stencil={} nonblocking={:d} compute_ns={} test_calls={} skew_ns={} "
      "seed={}",
      word_of(benchmark, block_sizes), fmt::join(grid_sides(ranks, dimensions), "x"),
      word_of(benchmark, halo_stencil), benchmark.op->is_nonblocking(), computation,
      value_in(benchmark, test_calls), value_in(benchmark, skew_ns), benchmark.seed);
}

/// Sets every option, since the driver keeps those of the case before.
std::string driver_options(const Benchmark& benchmark, int ranks,
                           std::chrono::microseconds budget) {
  return fmt::format(
      "type={} reduction={} buffers={} window={} sync={} root={} iterations={} budget_us={} {}",
      name_of(benchmark.type, type_names), name_of(benchmark.reduction, operator_names),
      name_of(benchmark.buffers, buffers_names), word_of(benchmark, one_sided::window_flavor),
      word_of(benchmark, one_sided::sync), benchmark.root, benchmark.iterations.value_or(0),
      budget.count(), options_of_forms(benchmark, ranks));
}

std::size_t driver_bytes(const Benchmark& benchmark, int ranks) {
  const Op& op = *benchmark.op;
  if (op.any_collective() && !op.has_varying_blocks()) return shape_of(benchmark, ranks).bytes;
  if (op.has_size()) return benchmark.bytes;
  // There is room for one element of any type.
  return op.is_one_sided() ? sizeof(Word) : 0;
}

}  // namespace

std::string driver_case_of(const ResolvedCase& resolved, std::chrono::microseconds budget) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  const int ranks = resolved.asked.ranks;
  refuse_what_the_driver_lacks(benchmark, ranks);
  const std::size_t cache_bytes =
      std::ranges::max(cache_shares(benchmark, resolved.machine->topology(), *resolved.placement));
  const std::string_view blocking_name =
      benchmark.op->name().substr(benchmark.op->is_nonblocking() ? 1 : 0);
  return fmt::format("op={} bytes={} barriers={:d} transfers={} evicting_bytes={} warm_up={} {}",
                     blocking_name, driver_bytes(benchmark, ranks), needs_barrier(benchmark),
                     operations_per_call(benchmark, ranks), evicting_bytes(benchmark, cache_bytes),
                     resolved.library->warm_up_calls(), driver_options(benchmark, ranks, budget));
}

std::string driver_probe(std::string_view name, std::size_t bytes,
                         std::chrono::microseconds budget) {
  return fmt::format("op={} bytes={} barriers=0 evicting_bytes=0 warm_up=0 {}", name, bytes,
                     driver_options({}, 1, budget));
}

}  // namespace shmsim
