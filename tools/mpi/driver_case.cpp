#include "shmsim/tools/mpi/driver_case.hpp"

#include <algorithm>
#include <climits>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "shmsim/scenarios/benchmarks/one_sided.hpp"
#include "shmsim/scenarios/benchmarks/payload_rank.hpp"

namespace shmsim {
namespace {

/// The operations of driver.c, besides the collectives.
constexpr std::array<std::string_view, 9> driver_ops{"pingpong",   "bandwidth",  "message_rate",
                                                     "comm_split", "comm_dup",   "put",
                                                     "get",        "accumulate", "fetch_and_op"};

void refuse_what_the_driver_lacks(const Benchmark& benchmark) {
  const Op& op = *benchmark.op;
  if (!op.collective() && std::ranges::count(driver_ops, op.name()) == 0) {
    throw InputError("--op: --mpi cannot time {}. Choices: the collectives, {}", op.name(),
                     fmt::join(driver_ops, ", "));
  }
  if (benchmark.path)
    throw InputError("--algorithm: a real library chooses its one-sided path itself");
  if (benchmark.bytes > INT_MAX) throw InputError("--bytes: --mpi takes less than 2G");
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

/// Sets every option, since the driver keeps those of the case before.
std::string driver_options(const Benchmark& benchmark, std::chrono::microseconds budget) {
  return fmt::format(
      "type={} reduction={} buffers={} window={} sync={} root={} iterations={} budget_us={}",
      name_of(benchmark.type, type_names), name_of(benchmark.reduction, operator_names),
      name_of(benchmark.buffers, buffers_names), word_of(benchmark, one_sided::window_flavor),
      word_of(benchmark, one_sided::sync), benchmark.root, benchmark.iterations.value_or(0),
      budget.count());
}

std::size_t driver_bytes(const Benchmark& benchmark, int ranks) {
  if (benchmark.op->collective()) return shape_of(benchmark, ranks).bytes;
  if (benchmark.op->has_size()) return benchmark.bytes;
  return benchmark.op->is_one_sided() ? size_of(benchmark.type) : 0;
}

}  // namespace

std::string driver_case_of(const ResolvedCase& resolved, std::chrono::microseconds budget) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  refuse_what_the_driver_lacks(benchmark);
  const int ranks = resolved.asked.ranks;
  const std::size_t cache_bytes =
      std::ranges::max(cache_shares(benchmark, resolved.machine->topology(), *resolved.placement));
  return fmt::format("op={} bytes={} barriers={:d} transfers={} evicting_bytes={} warm_up={} {}",
                     benchmark.op->name(), driver_bytes(benchmark, ranks), needs_barrier(benchmark),
                     operations_per_call(benchmark, ranks), evicting_bytes(benchmark, cache_bytes),
                     resolved.library->warm_up_calls(), driver_options(benchmark, budget));
}

std::string driver_probe(std::string_view name, std::size_t bytes,
                         std::chrono::microseconds budget) {
  return fmt::format("op={} bytes={} barriers=0 evicting_bytes=0 warm_up=0 {}", name, bytes,
                     driver_options({}, budget));
}

}  // namespace shmsim
