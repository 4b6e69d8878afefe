#include "shmsim/tools/tune/series.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/benchmarks/warmup.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {
namespace {

constexpr double tick_us = 1e-6;

}  // namespace

ResolvedCase timed_case(ResolvedCase resolved, TimingMode mode) {
  Benchmark& benchmark = resolved.asked.benchmark;
  if (mode.back_to_back && benchmark.method != Method::back_to_back) {
    benchmark.method = Method::back_to_back;
    // Enough calls for ranks that run ahead to fill most queues.
    const auto calls = static_cast<int>(mib / std::max(benchmark.bytes, kib));
    if (mode.effort == Effort::quick && !benchmark.iterations && ranks_can_run_ahead(benchmark)) {
      benchmark.iterations = std::clamp(calls, 8, 128);
    }
  }
  return mode.effort == Effort::quick ? quick_case(std::move(resolved)) : resolved;
}

double speedup_of(double before_us, double after_us) {
  return std::max(before_us, tick_us) / std::max(after_us, tick_us);
}

ResolvedCase Series::case_of(std::size_t config, const std::string& choice,
                             std::size_t bytes) const {
  ResolvedCase resolved = configs[config];
  resolved.asked.algorithm.text = choice;
  resolved.asked.benchmark.bytes = bytes;
  if (choice != default_choice) {
    resolved.asked.benchmark.algorithm = library().registry().parse(collective(), choice);
  }
  return resolved;
}

std::size_t Series::between(std::size_t low, std::size_t high) const {
  std::size_t element = 1;
  for (const ResolvedCase& config : configs) {
    element = std::max(element, size_of(config.asked.benchmark.type));
  }
  return std::max(low, (low + high) / 2 / element * element);
}

const Measurement& SeriesTimer::measurement(std::size_t config, const std::string& choice,
                                            std::size_t bytes, TimingMode mode) {
  const ResolvedCase resolved = series_.case_of(config, choice, bytes);
  const std::tuple key(config, selection_of(resolved).ran().text(), bytes, mode);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  try {
    return known_.emplace(key, measure(timed_case(resolved, mode))).first->second;
  } catch (const std::runtime_error& error) {
    throw RunError("{} at {} bytes: {}", choice, bytes, error.what());
  }
}

double SeriesTimer::time(std::size_t config, const std::string& choice, std::size_t bytes) {
  return std::max(time_of(measurement(config, choice, bytes), objective_), tick_us);
}

std::vector<double> SeriesTimer::times(const std::string& choice, std::size_t bytes) {
  std::vector<double> all(series_.configs.size());
  for (std::size_t config = 0; config < all.size(); ++config)
    all[config] = time(config, choice, bytes);
  return all;
}

}  // namespace shmsim
