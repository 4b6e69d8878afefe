#include "shmsim/tools/tune/series.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {
namespace {

constexpr double tick_us = 1e-6;

ResolvedCase timed(ResolvedCase resolved, TimingMode mode) {
  Benchmark& benchmark = resolved.asked.benchmark;
  if (mode.back_to_back && benchmark.method != Method::back_to_back) {
    benchmark.method = Method::back_to_back;
    // Enough calls for ranks that run ahead to fill most queues.
    const auto calls = static_cast<int>(mib / std::max(benchmark.bytes, kib));
    if (mode.effort == Effort::quick && !benchmark.iterations) {
      benchmark.iterations = std::clamp(calls, 8, 128);
    }
  }
  return mode.effort == Effort::quick ? quick_case(std::move(resolved)) : resolved;
}

}  // namespace

double speedup_of(double before_us, double after_us) {
  return std::max(before_us, tick_us) / std::max(after_us, tick_us);
}

ResolvedCase Series::case_of(std::size_t site, const std::string& choice, std::size_t bytes) const {
  ResolvedCase resolved = sites[site];
  resolved.asked.algorithm.text = choice;
  resolved.asked.benchmark.bytes = bytes;
  if (choice != usual_choice) {
    resolved.asked.benchmark.algorithm = library().registry().parse(collective(), choice);
  }
  return resolved;
}

std::size_t Series::between(std::size_t low, std::size_t high) const {
  std::size_t element = 1;
  for (const ResolvedCase& site : sites) {
    element = std::max(element, size_of(site.asked.benchmark.type));
  }
  return std::max(low, (low + high) / 2 / element * element);
}

const Measurement& Stopwatch::measurement(std::size_t site, const std::string& choice,
                                          std::size_t bytes, TimingMode mode) {
  const ResolvedCase resolved = series_.case_of(site, choice, bytes);
  const std::tuple key(site, selection_of(resolved).ran().text(), bytes, mode);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  try {
    return known_.emplace(key, measure(timed(resolved, mode))).first->second;
  } catch (const std::runtime_error& error) {
    throw RunError("{} at {} bytes: {}", choice, bytes, error.what());
  }
}

double Stopwatch::time(std::size_t site, const std::string& choice, std::size_t bytes) {
  return std::max(time_of(measurement(site, choice, bytes), objective_), tick_us);
}

std::vector<double> Stopwatch::times(const std::string& choice, std::size_t bytes) {
  std::vector<double> all(series_.sites.size());
  for (std::size_t site = 0; site < all.size(); ++site) all[site] = time(site, choice, bytes);
  return all;
}

}  // namespace shmsim
