#include "shmsim/tools/calibrate/data_point.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// The distance that each differing label adds.
constexpr double label_distance = 3;
/// The distance between cases whose ranks span neighbouring levels, such as an L3 and a NUMA node.
constexpr double level_distance = 6;
constexpr double distance_per_size_doubling = 0.7;

/// Below this many packets a call, the start and the warm-up are most of a simulation's work.
constexpr double packets_of_a_small_case = 500;
constexpr std::size_t bytes_per_fragment = 8 * kib;
/// A single copy is one transfer, but long ones are simulated in pieces.
constexpr std::size_t bytes_per_single_copy = 256 * kib;

/// Short messages race, so their times vary from call to call. Long ones repeat almost exactly.
int rough_calls(const ResolvedCase& resolved) {
  const std::size_t bytes = std::max(resolved.asked.benchmark.bytes, kib);
  const auto if_small = static_cast<double>(std::clamp<std::size_t>(64 * kib / bytes, 2, 32));
  return static_cast<int>(std::ceil(if_small / simulation_cost(resolved)));
}

Features features_of(const ResolvedCase& resolved) {
  Level span = Level::core;
  for (const Location& location : *resolved.placement) {
    span = std::max(span, distance(resolved.placement->front(), location));
  }
  const Case& asked = resolved.asked;
  const Benchmark& benchmark = asked.benchmark;
  // The span says all there is to say about the placement of two ranks.
  const std::string conditions =
      fmt::format("{} {} {} {} {}", asked.ranks > 2 ? asked.placement.text : "core", asked.nodes,
                  name_of(benchmark.buffers, buffers_names),
                  name_of(benchmark.method, method_names), asked.settings_text());
  return {resolved.machine->name() + ' ' + resolved.library->name(),
          {std::string(benchmark.op->name()), conditions},
          {level_distance * static_cast<double>(span), std::log2(asked.ranks),
           distance_per_size_doubling * std::log2(benchmark.bytes + line_bytes)}};
}

Measurement simulate_candidate(ResolvedCase resolved, const CandidateModel& candidate,
                               Precision precision) {
  if (precision == Precision::rough) {
    const int calls = rough_calls(resolved);
    std::optional<int>& iterations = resolved.asked.benchmark.iterations;
    iterations = std::min(calls, iterations.value_or(calls));
    resolved = quick_case(std::move(resolved));
  }
  return measure_simulated(resolved.asked.benchmark, candidate.tuned(*resolved.library),
                           resolved.machine->topology(), candidate.parameters, *resolved.placement,
                           nullptr, resolved.network.get());
}

}  // namespace

double distance(const Features& a, const Features& b) {
  if (a.group != b.group || a.labels.size() != b.labels.size() ||
      a.coordinates.size() != b.coordinates.size()) {
    return std::numeric_limits<double>::infinity();
  }
  double sum = 0;
  for (std::size_t index = 0; index < a.labels.size(); ++index) {
    if (a.labels[index] != b.labels[index]) sum += label_distance;
  }
  for (std::size_t index = 0; index < a.coordinates.size(); ++index) {
    sum += std::abs(a.coordinates[index] - b.coordinates[index]);
  }
  return sum;
}

DataPoint data_point_of(const ResolvedCase& resolved, std::string name, double measured_us,
                        double weight) {
  const auto shared = std::make_shared<const ResolvedCase>(resolved);
  return {.name = std::move(name),
          .measured_us = measured_us,
          .weight = weight,
          .features = features_of(resolved),
          .predict =
              [shared](const CandidateModel& candidate, Precision precision) {
                return simulate_candidate(*shared, candidate, precision);
              },
          .library = resolved.library->name(),
          .cost = simulation_cost(resolved),
          .resolved = shared};
}

Measurement single_time(double nanoseconds) {
  const double us = nanoseconds / 1000;
  return {.latency_us = us, .min_us = us, .max_us = us};
}

double simulation_cost(const ResolvedCase& resolved) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  const Messaging& messaging = resolved.library->messaging();
  const int ranks = active_ranks(benchmark, resolved.asked.ranks);
  // Buffers are whole pages, so only a large size tells how many blocks they hold. Any rank but the
  // root is a typical one.
  Benchmark large = benchmark;
  large.bytes = mib;
  const std::size_t blocks = large.op->buffer_bytes(large, (large.root + 1) % ranks, ranks) / mib;
  const std::size_t bytes = blocks * benchmark.bytes;
  const std::size_t fragments =
      bytes / (messaging.cma || messaging.xpmem ? bytes_per_single_copy : bytes_per_fragment);
  const double packets = ranks * (std::log2(ranks) + static_cast<double>(blocks + fragments));
  return 1 + packets / packets_of_a_small_case;
}

void predict(std::span<const DataPoint> data, std::vector<std::size_t> chosen,
             std::span<const CandidateModel> candidates, int workers,
             std::vector<PredictedTimes>& predictions, const std::function<void()>& on_each) {
  // The costly ones start first, so that none of them runs alone at the end.
  std::ranges::sort(chosen, std::greater{}, [&](std::size_t index) { return data[index].cost; });
  const auto work = [&](std::size_t index) {
    const DataPoint& point = data[index];
    Measurement predicted = point.predict(candidates[point.machine], Precision::fine);
    if (predicted.latency_us <= 0) throw RunError("it takes no time in the simulator");
    return predicted;
  };
  run_in_workers(chosen, workers, work, [&](std::size_t index, PredictedTimes prediction) {
    predictions[index] = std::move(prediction);
    if (on_each) on_each();
  });
}

}  // namespace shmsim
