#include "shmsim/scenarios/tune/series.hpp"

#include <algorithm>
#include <cmath>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

/// The library as it is once a job has passed its thresholds, which then needs no calls to get
/// there.
Library warmed_up(Library library) {
  library.change({"calls_until_established", "0"});
  if (library.messaging().geometry.box_threshold > 1) library.change({"box_threshold", "1"});
  return library;
}

/// Short calls differ by where they fall in a ring, so they get a whole lap of most.
int quick_calls(std::size_t bytes) {
  return static_cast<int>(std::clamp<std::size_t>(128 * kib / std::max(bytes, kib), 4, 16));
}

}  // namespace

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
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

Stopwatch::Stopwatch(const Series& series, Objective objective, Effort effort)
    : series_(series), objective_(objective), effort_(effort) {
  for (const ResolvedCase& site : series.sites) {
    warm_libraries_.push_back(std::make_shared<const Library>(warmed_up(*site.library)));
  }
}

const Measurement& Stopwatch::measurement(std::size_t site, const std::string& choice,
                                          std::size_t bytes) {
  ResolvedCase resolved = series_.case_of(site, choice, bytes);
  const std::tuple key(site, selection_of(resolved).ran().text(), bytes);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  if (Benchmark& benchmark = resolved.asked.benchmark; effort_ == Effort::quick) {
    resolved.library = warm_libraries_[site];
    // Without a barrier, calls overlap more and more until a queue is full.
    if (!benchmark.iterations && benchmark.method == Method::osu)
      benchmark.iterations = quick_calls(bytes);
  }
  try {
    return known_.emplace(key, measure(resolved)).first->second;
  } catch (const std::runtime_error& error) {
    throw RunError("{} at {} bytes: {}", choice, bytes, error.what());
  }
}

std::vector<double> Stopwatch::times(const std::string& choice, std::size_t bytes) {
  std::vector<double> all(series_.sites.size());
  for (std::size_t site = 0; site < all.size(); ++site) all[site] = time(site, choice, bytes);
  return all;
}

}  // namespace shmsim
