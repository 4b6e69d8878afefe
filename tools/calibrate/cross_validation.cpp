#include "shmsim/tools/calibrate/cross_validation.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

/// Each fold leaves out every fourth operation, algorithm or rank count of every machine.
constexpr std::size_t series_folds = 4;
constexpr std::size_t simulated_rows_of_a_machine = 48;
constexpr std::size_t simulated_rows_of_a_topology = 24;
/// A trial of zero gets this share of the present value, since a fit works on logarithms.
constexpr double share_for_zero = 1e-3;

bool is_collective_row(const DataPoint& row) {
  return row.resolved->asked.benchmark.op->collective().has_value();
}

/// A series is left out only if its family has others.
struct SeriesName {
  std::string family;
  std::string member;
};

SeriesName series_name_of(const DataPoint& row, const Measurement& predicted, LeftOut left_out) {
  const Case& asked = row.resolved->asked;
  const std::string op(asked.benchmark.op->name());
  const std::string machine = std::to_string(row.machine);
  if (left_out == LeftOut::op) return {machine, op};
  if (left_out == LeftOut::algorithm) return {machine + op, predicted.ran};
  // The padding sorts the rank counts as numbers, so that neighbours fall into different folds.
  return {is_collective_row(row) ? machine : machine + op, fmt::format("{:10}", asked.ranks)};
}

}  // namespace

CrossValidation::CrossValidation(const Unknowns& unknowns, std::span<const DataPoint> data,
                                 const Fit& fit, const Controls& controls)
    : unknowns_(unknowns), data_(data), fit_(fit), controls_(controls) {
  std::set<std::string> libraries;
  for (std::size_t point = 0; point < data.size(); ++point) {
    if (!data[point].resolved || !fit.predictions[point].value) continue;
    rows_.push_back(point);
    libraries.insert(data[point].library);
  }
  for (const LeftOut series : {LeftOut::op, LeftOut::algorithm, LeftOut::ranks}) {
    add_series_folds(series);
  }
  for (const std::string& library : libraries) add_library_folds(library);
  for (std::size_t at = 0; at < unknowns.bases().size(); ++at) add_machine_folds(at);
}

template <class Drops, class Scores>
void CrossValidation::add_fold(LeftOut left_out, Drops drops, Scores scores) {
  Fold fold{left_out, std::vector<bool>(data_.size())};
  for (const std::size_t point : rows_) {
    fold.is_dropped[point] = drops(data_[point]);
    if (fold.is_dropped[point] && scores(data_[point])) fold.scored.push_back(point);
  }
  if (!fold.scored.empty()) folds_.push_back(std::move(fold));
}

bool CrossValidation::has_row(const std::function<bool(const DataPoint&)>& is_wanted) const {
  return std::ranges::any_of(rows_, [&](std::size_t point) { return is_wanted(data_[point]); });
}

void CrossValidation::add_series_folds(LeftOut left_out) {
  const auto name = [&](const DataPoint& row) {
    return series_name_of(row, *fit_.predictions[&row - data_.data()].value, left_out);
  };
  std::map<std::string, std::set<std::string>> families;
  for (const std::size_t point : rows_) {
    const auto [family, member] = name(data_[point]);
    families[family].insert(member);
  }
  for (std::size_t fold = 0; fold < series_folds; ++fold) {
    const auto is_in_fold = [&](const DataPoint& row) {
      const auto [family, member] = name(row);
      const std::set<std::string>& members = families.at(family);
      const std::size_t place = std::distance(members.begin(), members.find(member));
      return members.size() > 1 && place % series_folds == fold;
    };
    add_fold(left_out, is_in_fold, is_in_fold);
  }
}

void CrossValidation::add_library_folds(const std::string& library) {
  std::set<std::size_t> with_it;
  std::set<std::size_t> with_another;
  for (const std::size_t point : rows_) {
    (data_[point].library == library ? with_it : with_another).insert(data_[point].machine);
  }
  const auto is_known_otherwise = [&](const DataPoint& row) {
    return with_another.contains(row.machine);
  };
  // A library that shares the overheads would otherwise stand in for the one that is left out.
  std::set<std::string> sharing{library};
  for (std::size_t index = 0; index < unknowns_.size(); ++index) {
    const std::vector<std::string>& users = unknowns_[index].libraries;
    if (!fit_.constrained[index] || std::ranges::count(users, library) == 0) continue;
    sharing.insert(users.begin(), users.end());
  }
  const auto shares_overheads = [&](const DataPoint& row) { return sharing.contains(row.library); };
  add_fold(LeftOut::library, shares_overheads, [&](const DataPoint& row) {
    return row.library == library && has_row([&](const DataPoint& other) {
             return other.machine == row.machine && !shares_overheads(other);
           });
  });
  for (const std::size_t machine : with_it) {
    const auto is_elsewhere = [&](const DataPoint& row) {
      return row.machine != machine && shares_overheads(row);
    };
    const auto is_of_pair = [&](const DataPoint& row) {
      return row.machine == machine && row.library == library;
    };
    if (has_row(is_elsewhere)) add_fold(LeftOut::pair, is_of_pair, is_known_otherwise);
  }
}

void CrossValidation::add_machine_folds(std::size_t machine) {
  const auto is_of_machine = [&](const DataPoint& row) { return row.machine == machine; };
  const auto is_its_collective = [&](const DataPoint& row) {
    return is_of_machine(row) && is_collective_row(row);
  };
  if (has_row(
          [&](const DataPoint& row) { return is_of_machine(row) && !is_collective_row(row); })) {
    add_fold(LeftOut::collectives, is_its_collective, is_its_collective);
  }
  // The first rows of a sample are spread as evenly as the whole.
  const auto first = [](std::size_t count) {
    return
        [count, seen = std::size_t{0}](const DataPoint& /*row*/) mutable { return seen++ < count; };
  };
  if (unknowns_.relative_of(machine)) {
    add_fold(LeftOut::machine, is_of_machine, first(simulated_rows_of_a_machine));
  }
  if (unknowns_.bases().size() > 1) {
    add_fold(LeftOut::all_but_topology, is_of_machine, first(simulated_rows_of_a_topology));
  }
}

std::vector<UnseenRow> CrossValidation::unseen_rows() const {
  return predict_folds(folds_, fit_.variables);
}

std::vector<UnseenRow> CrossValidation::unseen_rows(const TriedValue& trial) const {
  std::vector<FitVariable> variables = fit_.variables;
  for (std::size_t index = 0; index < variables.size(); ++index) {
    if (unknowns_[index].key != trial.key) continue;
    const double step = std::log(std::max(trial.value / fit_.values[index], share_for_zero));
    variables[index].least_step = variables[index].most_step = step;
    variables[index].deviation = std::numeric_limits<double>::infinity();
  }
  std::vector<Fold> folds = folds_;
  std::erase_if(folds, [](const Fold& fold) { return !is_a_series(fold.left_out); });
  return predict_folds(folds, variables);
}

std::vector<UnseenRow> CrossValidation::predict_folds(
    std::span<const Fold> folds, std::span<const FitVariable> variables) const {
  const auto steps = map_in_workers(folds.size(), controls_.workers, [&](std::size_t fold) {
    std::vector<Equation> kept = fit_.equations;
    std::erase_if(kept, [&](const Equation& one) { return folds[fold].is_dropped[one.point]; });
    return best_step(kept, variables);
  });
  std::vector<UnseenRow> rows;
  for (std::size_t index = 0; index < folds.size(); ++index) {
    const auto& [step, failure] = steps[index];
    if (!step) throw RunError("cannot repeat the fit without some rows: {}", failure);
    const Fold& fold = folds[index];
    const bool is_far = fold.left_out >= LeftOut::machine;
    std::ranges::copy(is_far ? simulate(fold, *step) : extrapolate(fold, *step),
                      std::back_inserter(rows));
  }
  return rows;
}

std::vector<UnseenRow> CrossValidation::extrapolate(const Fold& fold,
                                                    std::span<const double> step) const {
  std::vector<UnseenRow> rows;
  for (const std::size_t point : fold.scored) {
    const auto mean = std::ranges::find(fit_.equations, point, &Equation::point);
    if (mean == fit_.equations.end()) continue;
    const double ratio = ratio_after(*mean, fit_.variables, step);
    rows.push_back({point, fold.left_out, ratio * fit_.predictions[point].value->latency_us});
  }
  return rows;
}

std::vector<UnseenRow> CrossValidation::simulate(const Fold& fold,
                                                 std::span<const double> step) const {
  const Values values = unknowns_.after(fit_.values, step);
  const std::size_t index = data_[fold.scored.front()].machine;
  Machine unseen = unknowns_.bases()[index];
  if (fold.left_out == LeftOut::machine) {
    const Origins all(values.size(), ParameterOrigin::fitted);
    unseen.derive_from(unknowns_.machine(values, all, *unknowns_.relative_of(index)));
  } else {
    unseen = Machine(unseen.name(), unseen.topology_text());
  }
  std::vector<CandidateModel> candidates = unknowns_.candidates(values);
  candidates[index].parameters = unseen.parameters();

  std::vector<PredictedTimes> predictions(data_.size());
  predict(data_, fold.scored, candidates, controls_.workers, predictions);
  std::vector<UnseenRow> rows;
  for (const std::size_t point : fold.scored) {
    const auto& [predicted, failure] = predictions[point];
    if (!predicted) throw RunError("{}: {}", data_[point].name, failure);
    rows.push_back({point, fold.left_out, predicted->latency_us});
  }
  return rows;
}

}  // namespace shmsim
