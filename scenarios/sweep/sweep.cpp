#include "shmsim/scenarios/sweep/sweep.hpp"

#include <algorithm>
#include <random>

#include "shmsim/native/processes.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"

namespace shmsim {
namespace {

using Indices = std::vector<std::size_t>;
using OnResult = std::function<void(std::size_t)>;

Indices left_for(Backend backend, const std::vector<Result>& results) {
  Indices indices;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (!result.measurement && result.resolved.backend == backend) indices.push_back(index);
  }
  return indices;
}

void simulate_all(std::vector<Result>& results, int workers, const OnResult& on_result) {
  // Start the largest cases first, so that the sweep does not end with one worker running a long
  // one.
  Indices order = left_for(Backend::simulated, results);
  std::ranges::sort(order, std::greater{}, [&](std::size_t index) {
    const Case& asked = results[index].resolved.asked;
    return std::pair(asked.ranks, asked.benchmark.bytes);
  });
  if (order.size() <= 1) workers = 1;

  const auto work = [&](std::size_t index) { return measure(results[index].resolved); };
  run_in_workers(order, workers, work, [&](std::size_t index, TaskResult<Measurement> result) {
    results[index].measurement = std::move(result.value);
    results[index].failure = std::move(result.failure);
    on_result(index);
  });
}

void run_all(std::vector<Result>& results, std::uint64_t seed, const OnResult& on_result) {
  // Shuffle the cases, so that a period in which the host is slow does not bias one algorithm.
  Indices order = left_for(Backend::native, results);
  std::ranges::shuffle(order, std::mt19937_64(seed));
  for (const std::size_t index : order) {
    try {
      results[index].measurement = measure(results[index].resolved);
    } catch (const native::Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      results[index].failure = error.what();
    }
    on_result(index);
  }
}

}  // namespace

Measurement measure(const ResolvedCase& resolved, CallObserver* observer) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  const Machine& machine = *resolved.machine;
  if (resolved.backend == Backend::native) {
    return measure_native(benchmark, *resolved.library, machine.topology(), *resolved.placement);
  }
  return measure_simulated(benchmark, *resolved.library, machine.topology(), machine.parameters(),
                           *resolved.placement, observer, resolved.network.get());
}

std::vector<Result> sweep(std::vector<ResolvedCase> cases, const Controls& controls,
                          const OnProgress& on_progress) {
  std::vector<Result> results = unmeasured(std::move(cases));
  complete(results, controls, on_progress, [](std::size_t) {});
  return results;
}

std::vector<Result> unmeasured(std::vector<ResolvedCase> cases) {
  std::vector<Result> results;
  results.reserve(cases.size());
  for (ResolvedCase& resolved : cases) results.push_back({std::move(resolved)});
  return results;
}

void complete(std::vector<Result>& results, const Controls& controls, const OnProgress& on_progress,
              const OnResult& on_result) {
  std::size_t done = count_measured(results);
  const auto finish = [&](std::size_t index) {
    if (results[index].measurement) results[index].failure.clear();
    on_result(index);
    if (on_progress) on_progress(++done, results.size());
  };
  if (on_progress) on_progress(done, results.size());
  simulate_all(results, controls.workers, finish);
  run_all(results, controls.seed, finish);
}

std::size_t count_measured(const std::vector<Result>& results) {
  return std::ranges::count_if(results,
                               [](const Result& one) { return one.measurement.has_value(); });
}

}  // namespace shmsim
