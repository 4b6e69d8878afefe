#include "shmsim/tools/measurements/score.hpp"

#include <map>

#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"
#include "shmsim/scenarios/cases/op_groups.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

using Comparisons = std::vector<const Comparison*>;

/// A key that is equal for cases that differ only in their algorithm.
std::string key_without_algorithm(const Result& result) {
  std::string text;
  for (const Column& column : columns()) {
    if (column.identifies() && column.name != "algorithm" && column.name != "iterations") {
      text += lower_case(text_of(column.of(result))) + '\n';
    }
  }
  return text;
}

void count_good_choices(const Comparisons& rows, Score& score) {
  struct AlgorithmTimes {
    double predicted_us = 0;
    std::vector<double> measured_us;
  };
  std::map<std::string, std::map<std::string, AlgorithmTimes>> compared_cases;
  for (const Comparison* row : rows) {
    const std::optional<Choice>& algorithm = row->predicted.resolved.asked.benchmark.algorithm;
    if (!algorithm) continue;
    AlgorithmTimes& times =
        compared_cases[key_without_algorithm(row->predicted)][algorithm->text()];
    times.predicted_us = row->predicted.measurement->latency_us;
    times.measured_us.push_back(row->measured_us);
  }
  const auto predicted = [](const auto& named) { return named.second.predicted_us; };
  const auto measured = [](const auto& named) { return median(named.second.measured_us); };
  for (const auto& [name, algorithms] : compared_cases) {
    if (algorithms.size() < 2) continue;
    const double chosen = measured(*std::ranges::min_element(algorithms, {}, predicted));
    const double best = measured(*std::ranges::min_element(algorithms, {}, measured));
    ++score.compared_cases;
    if (chosen <= best * (1 + good_choice_pct / 100)) ++score.good_choices;
  }
}

Score score_of(const Comparisons& rows, Score score) {
  std::vector<double> errors;
  std::vector<double> spreads;
  std::vector<double> widths;
  int in_range = 0;
  for (const Comparison* row : rows) {
    errors.push_back(std::abs(*row->error_pct()));
    if (row->spread_pct) spreads.push_back(*row->spread_pct);
    widths.push_back(expected_error(row->predicted.resolved).range.width());
    if (range_of(row->predicted)->holds(row->measured_us)) ++in_range;
  }
  score.error = {median(errors), quantile(errors, 0.9), static_cast<int>(rows.size())};
  score.in_range_pct = 100.0 * in_range / score.error.rows;
  score.median_width = median(widths);
  if (!spreads.empty()) score.median_spread_pct = median(spreads);
  count_good_choices(rows, score);
  return score;
}

}  // namespace

std::optional<double> Comparison::error_pct() const {
  if (!predicted.measurement) return std::nullopt;
  return 100 * (predicted.measurement->latency_us / measured_us - 1);
}

std::vector<Comparison> compare(std::span<const Observation> observations, Resolver& resolver,
                                const Controls& controls, const OnProgress& on_progress) {
  std::vector<ResolvedCase> cases;
  for (const Observation& observation : observations)
    cases.push_back(observation.resolve(resolver));
  std::vector<Comparison> comparisons;
  for (Result& result : sweep(std::move(cases), controls, on_progress)) {
    comparisons.push_back({std::move(result), observations[comparisons.size()].measured_us});
  }
  return comparisons;
}

std::vector<Score> scores_of(std::span<const Comparison> comparisons) {
  std::map<std::string, std::map<std::pair<std::string, std::size_t>, Comparisons>> machines;
  for (const Comparison& row : comparisons) {
    if (!row.predicted.measurement) continue;
    const ResolvedCase& resolved = row.predicted.resolved;
    const Case& asked = resolved.asked;
    machines[asked.machine.text][{resolved.library->name(), position_of(asked.benchmark.op)}]
        .push_back(&row);
  }

  std::vector<Score> scores;
  Comparisons all;
  for (const auto& [machine, groups] : machines) {
    Comparisons of_machine;
    for (const auto& [group, rows] : groups) {
      const std::string op(all_ops()[group.second]->name());
      scores.push_back(score_of(rows, {machine, group.first, op}));
      of_machine.insert(of_machine.end(), rows.begin(), rows.end());
    }
    if (groups.size() > 1) scores.push_back(score_of(of_machine, {machine}));
    all.insert(all.end(), of_machine.begin(), of_machine.end());
  }
  if (machines.size() > 1) scores.push_back(score_of(all, {}));
  return scores;
}

ObservedError observed_error(const Machine& machine, std::span<const Comparison* const> rows,
                             bool held_back) {
  const ResolvedCase& first = rows.front()->predicted.resolved;
  ObservedError seen{
      .library = first.library->name(),
      .group = std::string(name_of(group_of(*first.asked.benchmark.op), op_group_names)),
      .held_back = held_back,
      .model = machine.model_digest(first.library->name())};
  std::vector<PredictedAndMeasured> times;
  for (const Comparison* row : rows) {
    const Case& asked = row->predicted.resolved.asked;
    times.push_back({row->predicted.measurement->latency_us, row->measured_us,
                     active_ranks(asked.benchmark, asked.ranks)});
    seen.ops.emplace(asked.benchmark.op->name());
  }
  seen.error = summarise_errors(times);
  return seen;
}

void record_errors(Machine& machine, std::span<const Comparison> comparisons, bool held_back) {
  std::map<std::pair<std::string, OpGroup>, Comparisons> groups;
  for (const Comparison& row : comparisons) {
    const auto& [resolved, measurement, failure] = row.predicted;
    const std::string& library = resolved.library->name();
    if (measurement && measurement->latency_us > 0 && row.measured_us > 0 && !resolved.network &&
        !has_altered_library(resolved) && has_usual_conditions(resolved.asked.benchmark) &&
        resolved.machine->model_digest(library) == machine.model_digest(library)) {
      groups[{library, group_of(*resolved.asked.benchmark.op)}].push_back(&row);
    }
  }

  std::vector<ObservedError> seen = machine.observed_errors();
  for (const auto& [group, rows] : groups) {
    const ObservedError fresh = observed_error(machine, rows, held_back);
    std::erase_if(seen, [&](const ObservedError& old) {
      return old.library == fresh.library && old.group == fresh.group && old.held_back == held_back;
    });
    seen.push_back(fresh);
  }
  machine.set_observed_errors(std::move(seen));
}

}  // namespace shmsim
