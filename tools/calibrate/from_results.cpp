#include "shmsim/tools/calibrate/from_results.hpp"

#include <algorithm>
#include <numeric>

#include "shmsim/tools/calibrate/advice.hpp"
#include "shmsim/tools/calibrate/fitted_values.hpp"
#include "shmsim/tools/measurements/score_report.hpp"

namespace shmsim {
namespace {

/// A value that moved although the rows have no bearing on it has followed a relative.
Origins origins_after(const Fit& found, const Unknowns& unknowns, int rounds) {
  Origins origins(unknowns.size());
  for (std::size_t index = 0; index < origins.size(); ++index) {
    if (found.values[index] != unknowns[index].base || (found.constrained[index] && rounds > 0)) {
      origins[index] =
          found.constrained[index] ? ParameterOrigin::fitted : ParameterOrigin::estimated;
    }
  }
  return origins;
}

std::vector<PredictedTimes> predictions_of(std::span<const DataPoint> data,
                                           std::span<const CandidateModel> candidates, int workers,
                                           const OnProgress& on_progress) {
  std::vector<std::size_t> all(data.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<PredictedTimes> predictions(data.size());
  std::size_t done = 0;
  const auto report_progress = [&] {
    if (on_progress && !data.empty()) on_progress(done++, data.size());
  };
  report_progress();
  predict(data, all, candidates, workers, predictions, report_progress);
  return predictions;
}

/// Collects the errors of a fitted model in it.
class Scorer {
 public:
  Scorer(FittedModel& model, std::vector<CandidateModel> candidates)
      : model_(model), candidates_(std::move(candidates)) {
    for (const Machine& machine : model.machines) {
      machines_.push_back(std::make_shared<const Machine>(machine));
    }
  }

  /// `out_of` is the number of rows from which the data were drawn.
  void add_simulated(std::span<const DataPoint> data, std::span<const PredictedTimes> predictions,
                     LeftOut left_out, std::size_t out_of) {
    for (std::size_t point = 0; point < data.size(); ++point) {
      const auto& [predicted, failure] = predictions[point];
      if (!predicted) model_.failures.push_back(data[point].name + ": " + failure);
      if (predicted && data[point].resolved) add(data, point, *predicted, left_out);
    }
    const std::vector<Comparison> comparisons = comparisons_of(model_.residuals, left_out);
    if (comparisons.empty()) return;
    const bool held_back = left_out == LeftOut::held_back;
    record(comparisons, held_back);

    std::vector<Score> scores = scores_of(comparisons);
    // A sample has only some of the algorithms of each case, so it cannot rank them.
    if (comparisons.size() < out_of) {
      std::ranges::for_each(scores, [](Score& one) { one.compared_cases = 0; });
    }
    model_.summary += fmt::format("\nError on the rows that were {} ({} of {}):\n{}",
                                  held_back ? "held back" : "fitted", comparisons.size(), out_of,
                                  format_scores(scores));
  }

  void add_unseen(std::span<const DataPoint> data, const Fit& found,
                  std::span<const UnseenRow> unseen) {
    for (const auto& [point, left_out, predicted_us] : unseen) {
      Measurement predicted = *found.predictions[point].value;
      predicted.latency_us = predicted_us;
      add(data, point, predicted, left_out);
    }
    record(of_own_ranges(model_.residuals), /*held_back=*/true);
    model_.summary += format_unseen_errors(model_.residuals);
  }

 private:
  void add(std::span<const DataPoint> data, std::size_t point, const Measurement& predicted,
           LeftOut left_out) {
    const DataPoint& row = data[point];
    ResolvedCase resolved = *row.resolved;
    std::shared_ptr<const Library>& library = libraries_[resolved.library.get()];
    if (!library) library = std::make_shared<Library>(candidates_[0].tuned(*resolved.library));
    resolved.library = library;
    resolved.machine = machines_[row.machine];
    resolved.asked.machine.text = resolved.machine->name();
    model_.residuals.push_back({{{resolved, predicted}, row.measured_us}, left_out, point});
  }

  void record(const std::vector<Comparison>& comparisons, bool held_back) {
    for (std::size_t index = 0; index < machines_.size(); ++index) {
      std::vector<Comparison> own = comparisons;
      std::erase_if(own, [&](const Comparison& row) {
        return row.predicted.resolved.machine != machines_[index];
      });
      record_errors(model_.machines[index], own, held_back);
    }
  }

  FittedModel& model_;
  std::vector<CandidateModel> candidates_;
  std::vector<std::shared_ptr<const Machine>> machines_;
  std::map<const Library*, std::shared_ptr<const Library>> libraries_;  // The fitted for each base.
};

Fit fit_as_asked(const FitProblem& problem, const FitOptions& fitting, const Controls& controls,
                 const OnProgress& on_progress) {
  const Unknowns& unknowns = problem.unknowns;
  if (!fitting.needs_slopes()) {
    return {.predictions = predictions_of(problem.data, unknowns.candidates({}), controls.workers,
                                          on_progress),
            .slopes = fitting.slopes};
  }
  FitPlan plan{.rounds = fitting.rounds};
  if (!fitting.start.empty()) plan.start = unknowns.values_in(fitting.start);
  return fit(unknowns, problem.data, plan, fitting.slopes, controls, on_progress);
}

}  // namespace

FittedModel calibrate_from(const ImportedResults& imported, const Scenario& options,
                           const FitOptions& fitting, const Registry& registry,
                           const OnProgress& on_progress) {
  Resolver resolver(registry, Backend::simulated);
  const FitProblem problem = fit_problem_of(imported, options, fitting, registry, resolver);
  const Unknowns& unknowns = problem.unknowns;
  const Controls& controls = options.controls();
  const Fit found = fit_as_asked(problem, fitting, controls, on_progress);

  FittedModel model{.slopes = found.slopes, .notes = problem.notes};
  const Origins origins = origins_after(found, unknowns, fitting.rounds);
  for (std::size_t index = 0; index < unknowns.bases().size(); ++index) {
    model.machines.push_back(unknowns.machine(found.values, origins, index));
  }
  if (fitting.overheads == OverheadStore::profiles) {
    model.overheads = unknowns.overhead_tables(found.values, origins);
  }
  if (fitting.rounds > 0) model.summary = format_fitted_values(unknowns, found);

  const std::vector<CandidateModel> candidates = unknowns.candidates(found.values);
  Scorer scorer(model, candidates);
  scorer.add_simulated(problem.data, found.predictions, LeftOut::nothing, problem.rows_to_fit);
  if (fitting.cross_validate) {
    const CrossValidation validation(unknowns, problem.data, found, controls);
    const std::vector<UnseenRow> unseen = validation.unseen_rows();
    scorer.add_unseen(problem.data, found, unseen);
    model.summary += format_trials(fitting.trials, unseen, validation, problem.data);
  }
  scorer.add_simulated(problem.held_back,
                       predictions_of(problem.held_back, candidates, controls.workers, on_progress),
                       LeftOut::held_back, problem.rows_held_back);

  if (fitting.rounds == 0 || model.machines.size() > 1) return model;
  model.summary += '\n' + name_undetermined(unknowns, found);
  if (fitting.advise) model.summary += advise(unknowns, found, problem.model, resolver, controls);
  return model;
}

}  // namespace shmsim
