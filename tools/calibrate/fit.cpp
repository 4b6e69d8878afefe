#include "shmsim/tools/calibrate/fit.hpp"

#include <algorithm>
#include <cmath>

#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

using Indices = std::vector<std::size_t>;

constexpr double max_log_step = 1;
/// A step is halved if it raises the misfit by more than this, which allows for simulation noise.
constexpr double tolerated_misfit_ratio = 1.03;
constexpr int max_halvings = 2;
constexpr std::size_t first_wave = 8;
/// The early rounds use this share of the measurements, but at least this many.
constexpr double early_share = 0.25;
constexpr std::size_t least_early_points = 100;
/// The weight of the fastest and of the slowest rank's time, relative to that of the mean.
constexpr double weight_of_an_extreme = 0.25;

/// The last two rounds use all measurements, and the round before them half.
std::size_t points_in_round(int round, const FitPlan& plan, std::size_t points) {
  if (plan.start || plan.is_exhaustive) return points;
  const double share = std::clamp(std::exp2(round + 2 - plan.rounds), early_share, 1.0);
  const auto wanted = static_cast<std::size_t>(share * static_cast<double>(points));
  return std::min(points, std::max(wanted, least_early_points));
}

class Fitter {
 public:
  Fitter(const Unknowns& unknowns, std::span<const DataPoint> data, const FitPlan& plan,
         std::vector<Slopes> slopes, const Controls& controls, const OnProgress& on_progress)
      : unknowns_(unknowns),
        data_(data),
        plan_(plan),
        controls_(controls),
        on_progress_(on_progress),
        values_(plan.start.value_or(unknowns.base_values())),
        predictions_(data.size()),
        slopes_(std::move(slopes)),
        is_rate_(unknowns.size()),
        constrained_(unknowns.size()) {
    for (int round = 0; round <= plan.rounds + plan.closing_steps; ++round) {
      tasks_ += points_in_round(round, plan, data.size());
    }
  }

  /// Predicts those of the first `count` measurements that are not in use yet.
  void use_first(std::size_t count) {
    Indices fresh;
    for (; used_ < count; ++used_) fresh.push_back(used_);
    predict_anew(fresh);
  }

  /// Works in waves of growing size, so that most measurements can use the slopes of a similar,
  /// earlier one to skip unknowns that have no effect.
  void take_slopes() {
    complete_slopes();
    const Indices chosen = plan_.is_exhaustive ? in_use() : choose_points();
    tasks_ += chosen.size();
    for (std::span rest(chosen); !rest.empty();) {
      const std::size_t wave = std::min(rest.size(), std::max(first_wave, slopes_.size()));
      take_slopes_at_once(rest.first(wave), /*only_missing=*/false);
      rest = rest.subspan(wave);
    }
    classify_unknowns();
    const std::vector<Equation> all = equations();
    for (std::size_t index = 0; index < values_.size(); ++index) {
      const double deviation = std::max(unknowns_[index].deviation, prior_deviation);
      if (constrain(all, index, deviation)) constrained_[index] = true;
    }
  }

  void step(double length) {
    const Values start = values_;
    const std::vector<Equation> before = equations();
    std::vector<FitVariable> limited = variables();
    for (std::size_t index = 0; index < limited.size(); ++index) {
      if (!constrained_[index]) continue;
      limited[index].is_damped = true;
      limited[index].least_step = std::max(limited[index].least_step, -max_log_step);
      limited[index].most_step = std::min(limited[index].most_step, max_log_step);
    }
    const std::vector<double> whole = best_step(without_idle_unknowns(before), limited);
    for (int halvings = 0; halvings <= max_halvings; ++halvings, length /= 2) {
      std::vector<double> part = whole;
      for (double& log_step : part) log_step *= length;
      values_ = unknowns_.after(start, part);
      predict_anew(in_use());
      if (misfit(equations()) <= tolerated_misfit_ratio * misfit(before)) break;
    }
  }

  Fit result() const {
    return {values_,     constrained_, predictions_, without_idle_unknowns(equations()),
            variables(), slopes_};
  }

 private:
  void report_progress() {
    ++tasks_done_;
    if (on_progress_) on_progress_(tasks_done_, std::max(tasks_, tasks_done_));
  }

  /// The measurements that have a prediction. One whose simulation failed is not tried again.
  Indices in_use() const {
    Indices indices;
    for (std::size_t index = 0; index < used_; ++index) {
      if (predictions_[index].value) indices.push_back(index);
    }
    return indices;
  }

  std::map<std::string, Indices> groups_in_use() const {
    std::map<std::string, Indices> groups;
    for (const std::size_t index : in_use()) groups[data_[index].features.group].push_back(index);
    return groups;
  }

  void predict_anew(const Indices& indices) {
    predict(data_, indices, unknowns_.candidates(values_), controls_.workers, predictions_,
            [&] { report_progress(); });
  }

  /// Only a simulation tells which algorithm and which protocol a measurement uses.
  Features features_at(std::size_t index) const {
    Features features = data_[index].features;
    const Measurement& predicted = *predictions_[index].value;
    features.labels.push_back(predicted.ran);
    features.labels.emplace_back(name_of(predicted.protocol, protocol_names));
    return features;
  }

  Indices unknowns_at(std::size_t index) const {
    return unknowns_.affecting(data_[index].machine, data_[index].library);
  }

  GroupSlopes slopes_of_group(const Indices& members) const {
    const std::size_t any = members.front();
    return {slopes_, data_[any].features.group, unknowns_at(any), unknowns_, values_, is_rate_};
  }

  /// The groups take turns, so that the first wave has the best measurement of each.
  Indices choose_points() {
    classify_unknowns();
    std::multimap<std::size_t, std::size_t> by_turn;
    for (const auto& [group, members] : groups_in_use()) {
      std::vector<GroupSlopes::Candidate> candidates;
      candidates.reserve(members.size());
      for (const std::size_t index : members) {
        candidates.push_back({features_at(index), data_[index].weight, data_[index].cost});
      }
      std::size_t turn = 0;
      for (const std::size_t chosen : slopes_of_group(members).choose(candidates)) {
        by_turn.emplace(turn++, members[chosen]);
      }
    }
    Indices points;
    for (const auto& [turn, index] : by_turn) points.push_back(index);
    return points;
  }

  Indices unknowns_without_secants(std::size_t index, const Secants& secants) const {
    Indices missing = unknowns_at(index);
    std::erase_if(missing, [&](std::size_t at) { return secants.contains(unknowns_[at].key); });
    return missing;
  }

  /// Slopes from an earlier fit lack the unknowns that it did not have.
  void complete_slopes() {
    Indices incomplete;
    std::vector<bool> is_claimed(slopes_.size());
    for (const std::size_t index : in_use()) {
      const auto own = std::ranges::find(slopes_, features_at(index), &Slopes::features);
      if (own == slopes_.end() || is_claimed[own - slopes_.begin()]) continue;
      is_claimed[own - slopes_.begin()] = true;
      if (!unknowns_without_secants(index, own->secants).empty()) incomplete.push_back(index);
    }
    tasks_ += incomplete.size();
    take_slopes_at_once(incomplete, /*only_missing=*/true);
  }

  void take_slopes_at_once(std::span<const std::size_t> wave, bool only_missing) {
    const std::uint64_t seed = controls_.seed + slopes_taken_ * data_.size();
    const auto work = [&](std::size_t index) {
      const Secants similar = secants_of_nearest(features_at(index));
      const Indices wanted =
          only_missing ? unknowns_without_secants(index, similar) : unknowns_at(index);
      return secants_of(data_[index], unknowns_, values_, wanted, similar, seed + index);
    };
    // The slopes change only after the wave, so that no result depends on when its worker starts.
    std::map<std::size_t, Secants> taken;
    run_in_workers(wave, controls_.workers, work, [&](std::size_t index, auto reply) {
      if (reply.value) {
        taken[index] = std::move(*reply.value);
      } else {
        predictions_[index] = {.failure = std::move(reply.failure)};
      }
      report_progress();
    });
    for (const auto& [index, secants] : taken) {
      const Features features = features_at(index);
      const auto own = std::ranges::find(slopes_, features, &Slopes::features);
      Slopes& kept = own != slopes_.end() ? *own : slopes_.emplace_back(Slopes{features});
      for (const auto& [key, secant] : secants) kept.secants[key] = secant;
    }
    slopes_taken_ += wave.size();
  }

  Secants secants_of_nearest(const Features& features) const {
    const auto apart = [&](const Slopes& other) { return distance(features, other.features); };
    const auto nearest = std::ranges::min_element(slopes_, {}, apart);
    return nearest == slopes_.end() || std::isinf(apart(*nearest)) ? Secants() : nearest->secants;
  }

  /// An unknown is a rate if raising it shortens the times, and otherwise a cost.
  void classify_unknowns() {
    std::map<std::string, double> slope_by_key;
    for (const Slopes& slopes : slopes_) {
      for (const auto& [key, secant] : slopes.secants) {
        slope_by_key[key] += secant.change[0] / secant.log_step;
      }
    }
    for (std::size_t index = 0; index < values_.size(); ++index) {
      is_rate_[index] = slope_by_key[unknowns_[index].key] < 0;
    }
  }

  void add_equations(std::size_t index, const GroupSlopes& slopes,
                     std::vector<Equation>& all) const {
    const DataPoint& point = data_[index];
    const ByTime predicted = times_of(*predictions_[index].value);
    GroupSlopes::Shares shares = slopes.shares_at(features_at(index));
    const auto add = [&](std::size_t time, double measured_us, double weight) {
      if (predicted[time] <= 0 || shares[time].empty()) return;
      all.push_back(
          {std::log(predicted[time] / measured_us), weight, std::move(shares[time]), index});
    };
    add(0, point.measured_us, point.weight);
    if (!point.extremes) return;
    add(1, point.extremes->min_us, weight_of_an_extreme * point.weight);
    add(2, point.extremes->max_us, weight_of_an_extreme * point.weight);
  }

  std::vector<Equation> equations() const {
    std::map<std::string, GroupSlopes> slopes;
    for (const auto& [group, members] : groups_in_use()) {
      slopes.emplace(group, slopes_of_group(members));
    }
    std::vector<Equation> all;
    for (const std::size_t index : in_use()) {
      add_equations(index, slopes.at(data_[index].features.group), all);
    }
    return all;
  }

  /// Slopes that are too slight to constrain an unknown would only add noise to its value.
  std::vector<Equation> without_idle_unknowns(std::vector<Equation> equations) const {
    for (Equation& equation : equations) {
      for (std::size_t index = 0; index < values_.size(); ++index) {
        if (!constrained_[index]) equation.shares[index] = 0;
      }
    }
    return equations;
  }

  std::vector<FitVariable> variables() const {
    std::vector<FitVariable> all = unknowns_.variables(values_);
    for (std::size_t index = 0; index < all.size(); ++index) all[index].is_rate = is_rate_[index];
    return all;
  }

  const Unknowns& unknowns_;
  std::span<const DataPoint> data_;
  FitPlan plan_;
  Controls controls_;
  const OnProgress& on_progress_;
  Values values_;
  std::vector<PredictedTimes> predictions_;
  std::vector<Slopes> slopes_;
  std::vector<bool> is_rate_;
  std::vector<bool> constrained_;
  std::size_t used_ = 0;  // This many measurements, from the first, have been predicted.
  std::size_t slopes_taken_ = 0;
  std::size_t tasks_ = 0;  // For the progress bar. It grows as slopes are chosen.
  std::size_t tasks_done_ = 0;
};

}  // namespace

Fit fit(const Unknowns& unknowns, std::span<const DataPoint> data, const FitPlan& plan,
        std::vector<Slopes> slopes, const Controls& controls, const OnProgress& on_progress) {
  Fitter fitter(unknowns, data, plan, std::move(slopes), controls, on_progress);
  for (int round = 0; round < std::max(plan.rounds, 1); ++round) {
    fitter.use_first(points_in_round(round, plan, data.size()));
    fitter.take_slopes();
    if (plan.rounds > 0) fitter.step(1);
  }
  for (int step = 0; step < plan.closing_steps; ++step) fitter.step(0.5);
  return fitter.result();
}

}  // namespace shmsim
