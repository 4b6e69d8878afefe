#include "shmsim/tools/calibrate/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/calibrate/data_point.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Secant, log_step, change)

namespace {

using Indices = std::vector<std::size_t>;

constexpr double max_log_step = 1;
/// A step is halved if it raises the misfit by more than this, which allows for simulation noise.
constexpr double tolerated_misfit_ratio = 1.03;
constexpr int max_halvings = 2;
/// The final steps, which reuse the last slopes. Each has half length, which averages out the
/// noise.
constexpr int closing_steps = 2;
constexpr std::size_t first_wave = 8;

class Fitter {
 public:
  Fitter(const Unknowns& unknowns, std::span<const DataPoint> data, Values start,
         const Controls& controls, std::function<void()> on_slopes)
      : unknowns_(unknowns),
        data_(data),
        controls_(controls),
        on_slopes_(std::move(on_slopes)),
        values_(std::move(start)),
        states_(data.size()),
        is_rate_(unknowns.size()),
        constrained_(unknowns.size()) {}

  /// Works in waves of growing size, so that most measurements can use the slopes of a similar,
  /// earlier one to skip unknowns that have no effect.
  void take_slopes(const Indices& batch) {
    Indices fresh = batch;
    std::erase_if(fresh, [&](std::size_t index) { return states_[index].predicted > 0; });
    predict(fresh);
    for (std::span rest(batch); !rest.empty();) {
      const std::size_t wave = std::min(rest.size(), std::max(first_wave, slopes_taken_));
      take_slopes_at_once({rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(wave)});
      rest = rest.subspan(wave);
    }
    classify_unknowns();
  }

  void step(double length) {
    const Values start = values_;
    const std::vector<Equation> before = equations();
    const Values goal = goal_of(before);
    for (int halvings = 0; halvings <= max_halvings; ++halvings, length /= 2) {
      for (std::size_t index = 0; index < values_.size(); ++index) {
        if (!constrain(before, index)) continue;
        values_[index] = start[index] * std::pow(goal[index] / start[index], length);
        constrained_[index] = true;
      }
      predict(in_use());
      if (misfit(equations()) <= tolerated_misfit_ratio * misfit(before)) break;
    }
  }

  Equation equation(std::size_t index) const {
    const State& state = states_[index];
    Equation equation{0, data_[index].weight, std::vector<double>(values_.size())};
    if (state.secants.empty()) return equation;
    equation.log_error = std::log(state.predicted / data_[index].measured);
    for (std::size_t unknown = 0; unknown < values_.size(); ++unknown) {
      const double sign = is_rate_[unknown] ? -1 : 1;
      const auto [log_step, change] = state.secants[unknown];
      const double term_then = state.predicted_then * change / std::expm1(sign * log_step);
      const double growth = std::pow(values_[unknown] / state.values_then[unknown], sign);
      equation.shares[unknown] = term_then * growth / state.predicted;
    }
    return equation;
  }

  Fit result() const {
    Fit found{values_, constrained_, equations()};
    for (std::size_t index = 0; index < states_.size(); ++index) {
      const std::string& failure = states_[index].failure;
      if (!failure.empty()) found.failures.push_back(data_[index].name + ": " + failure);
    }
    return found;
  }

 private:
  struct State {
    double predicted = 0;  // At the present values.
    std::vector<Secant> secants;
    Values values_then;  // The values at which the secants were taken.
    double predicted_then = 0;
    std::string failure;
  };

  /// Runs `work` in worker processes for each measurement that has not failed yet. It passes the
  /// resulting vector to `keep`.
  template <class Work, class Keep>
  void for_each_in_workers(Indices indices, Work work, Keep keep) {
    std::erase_if(indices, [&](std::size_t index) { return !states_[index].failure.empty(); });
    run_in_workers(indices, controls_.workers, work, [&](std::size_t index, auto reply) {
      if (!reply.value) {
        states_[index] = {.failure = std::move(reply.failure)};
        return;
      }
      keep(states_[index], std::move(*reply.value));
    });
  }

  void predict(const Indices& indices) {
    const CandidateModel candidate = unknowns_.candidate(values_);
    const auto work = [&](std::size_t index) {
      const double predicted = data_[index].predict(candidate, Precision::fine);
      if (predicted <= 0) throw RunError("it takes no time in the simulator");
      return std::vector{predicted};
    };
    for_each_in_workers(indices, work, [](State& state, const std::vector<double>& predicted) {
      state.predicted = predicted.front();
    });
  }

  void take_slopes_at_once(const Indices& wave) {
    // The similar secants are chosen up front, so that a worker's result does not depend on when it
    // starts.
    std::vector<std::vector<Secant>> similar(states_.size());
    for (const std::size_t index : wave) similar[index] = secants_of_nearest(index);
    const std::uint64_t seed = controls_.seed + slopes_taken_ * states_.size();
    const auto work = [&](std::size_t index) {
      return secants_of(data_[index], unknowns_, values_, similar[index], seed + index);
    };
    for_each_in_workers(wave, work, [&](State& state, std::vector<Secant> secants) {
      state = {state.predicted, std::move(secants), values_, state.predicted};
      on_slopes_();
    });
    slopes_taken_ += wave.size();
  }

  std::vector<Secant> secants_of_nearest(std::size_t index) const {
    const std::vector<double>& features = data_[index].features;
    Indices known = in_use();
    std::erase_if(known,
                  [&](std::size_t at) { return data_[at].features.size() != features.size(); });
    if (known.empty()) return {};
    const auto apart = [&](std::size_t other) {
      return std::transform_reduce(features.begin(), features.end(), data_[other].features.begin(),
                                   0.0, std::plus{},
                                   [](double a, double b) { return std::abs(a - b); });
    };
    return states_[std::ranges::min(known, {}, apart)].secants;
  }

  /// Classifies each unknown. It is a rate if raising it shortens the times, and otherwise a cost.
  void classify_unknowns() {
    const Indices used = in_use();
    for (std::size_t unknown = 0; unknown < values_.size(); ++unknown) {
      double slope = 0;
      for (const std::size_t index : used) {
        slope += states_[index].secants[unknown].change / states_[index].secants[unknown].log_step;
      }
      is_rate_[unknown] = slope < 0;
    }
  }

  Indices in_use() const {
    Indices indices;
    for (std::size_t index = 0; index < states_.size(); ++index) {
      if (!states_[index].secants.empty()) indices.push_back(index);
    }
    return indices;
  }

  std::vector<Equation> equations() const {
    std::vector<Equation> all;
    for (const std::size_t index : in_use()) all.push_back(equation(index));
    return all;
  }

  Values goal_of(std::vector<Equation> equations) const {
    std::vector<FitVariable> variables;
    for (std::size_t index = 0; index < values_.size(); ++index) {
      variables.push_back({is_rate_[index], std::log(values_[index] / unknowns_[index].base)});
      if (constrain(equations, index)) continue;
      for (Equation& equation : equations) equation.shares[index] = 0;
    }
    Values goal = best_step(equations, variables);
    for (std::size_t index = 0; index < goal.size(); ++index) {
      const double factor = std::exp(std::clamp(goal[index], -max_log_step, max_log_step));
      goal[index] = std::clamp(values_[index] * factor, unknowns_[index].min, unknowns_[index].max);
    }
    return goal;
  }

  const Unknowns& unknowns_;
  std::span<const DataPoint> data_;
  Controls controls_;
  std::function<void()> on_slopes_;
  Values values_;
  std::vector<State> states_;
  std::vector<bool> is_rate_;
  std::vector<bool> constrained_;
  std::size_t slopes_taken_ = 0;
};

}  // namespace

Fit fit(const Unknowns& unknowns, std::span<const DataPoint> data, FitBudget budget,
        const Controls& controls, const OnProgress& on_progress) {
  Indices batch(std::min(budget.batch, data.size()));
  std::size_t done = 0;
  Fitter fitter(unknowns, data, unknowns.base_values(), controls, [&] {
    if (on_progress) on_progress(++done, budget.rounds * batch.size());
  });
  std::size_t next = 0;
  for (int round = 0; round < budget.rounds; ++round) {
    std::ranges::generate(batch, [&] { return next++ % data.size(); });
    fitter.take_slopes(batch);
    fitter.step(1);
  }
  for (int step = 0; step < closing_steps; ++step) fitter.step(0.5);
  return fitter.result();
}

std::vector<Equation> equations_at(const Values& values, const Unknowns& unknowns,
                                   std::span<const DataPoint> data, const Controls& controls) {
  Indices all(data.size());
  std::iota(all.begin(), all.end(), 0);
  Fitter fitter(unknowns, data, values, controls, [] {});
  fitter.take_slopes(all);
  std::vector<Equation> equations;
  for (const std::size_t index : all) equations.push_back(fitter.equation(index));
  return equations;
}

}  // namespace shmsim
