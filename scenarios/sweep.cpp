#include "shmsim/scenarios/sweep.hpp"

#include <algorithm>
#include <random>

#include "shmsim/native/processes.hpp"
#include "shmsim/scenarios/measurement_json.hpp"
#include "shmsim/scenarios/workers.hpp"

namespace shmsim {
namespace {

using Indices = std::vector<std::size_t>;

Indices cases_for(Backend backend, const std::vector<Result>& results) {
  Indices indices;
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index].resolved.backend == backend) indices.push_back(index);
  }
  return indices;
}

void simulate_all(std::vector<Result>& results, int jobs, const std::function<void()>& count) {
  // The biggest start first, so that no worker is left alone with one at the end.
  Indices order = cases_for(Backend::simulated, results);
  std::ranges::sort(order, std::greater{}, [&](std::size_t index) {
    const Case& asked = results[index].resolved.asked;
    return std::pair(asked.ranks, asked.benchmark.bytes);
  });
  if (order.size() <= 1) jobs = 1;

  const auto work = [&](std::size_t index) {
    return nlohmann::json(measure(results[index].resolved)).dump();
  };
  run_in_workers(order, jobs, work, [&](std::size_t index, Reply reply) {
    if (reply.succeeded) {
      results[index].measurement = nlohmann::json::parse(reply.text).get<Measurement>();
    } else {
      results[index].failure = std::move(reply.text);
    }
    count();
  });
}

void run_all(std::vector<Result>& results, std::uint64_t seed, const std::function<void()>& count) {
  // Shuffled, so that a slow spell of the host does not fall on one algorithm.
  Indices order = cases_for(Backend::native, results);
  std::ranges::shuffle(order, std::mt19937_64(seed));
  for (const std::size_t index : order) {
    try {
      results[index].measurement = measure(results[index].resolved);
    } catch (const native::Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      results[index].failure = error.what();
    }
    count();
  }
}

}  // namespace

Measurement measure(const ResolvedCase& resolved, Spectator* spectator) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  const Machine& machine = *resolved.machine;
  if (resolved.backend == Backend::native) {
    return measure_native(benchmark, *resolved.library, machine.topology(), *resolved.placement);
  }
  return measure_simulated(benchmark, *resolved.library, machine.topology(), machine.parameters(),
                           *resolved.placement, spectator, resolved.network.get());
}

std::vector<Result> sweep(std::vector<ResolvedCase> cases, const Controls& controls,
                          const OnProgress& on_progress) {
  std::vector<Result> results;
  results.reserve(cases.size());
  for (ResolvedCase& resolved : cases) results.push_back({std::move(resolved)});

  std::size_t done = 0;
  const auto count = [&] {
    if (on_progress) on_progress(++done, results.size());
  };
  simulate_all(results, controls.jobs, count);
  run_all(results, controls.seed, count);
  return results;
}

}  // namespace shmsim
