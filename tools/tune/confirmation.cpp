#include "shmsim/tools/tune/confirmation.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/tune/winner_search.hpp"

namespace shmsim {
namespace {

constexpr std::chrono::microseconds confirmation_budget{10'000};
constexpr int screening_rounds = 3;
constexpr int confirming_rounds = 5;
/// Two timings of the same code differ by about this much, so a smaller loss is not measurable.
constexpr double least_speedup_of_a_tie = 0.98;

/// One size of one series, by their indices.
struct PointIndex {
  std::size_t series;
  std::size_t size;

  auto operator<=>(const PointIndex&) const = default;
};

/// The index of a finalist for each of some points.
using Picks = std::map<PointIndex, std::size_t>;

struct RealCase {
  PointIndex point;
  std::size_t config;
  std::size_t bytes;
  bool back_to_back = false;

  auto operator<=>(const RealCase&) const = default;
};

/// The library under one set of rules, with a result for each of its cases in each round.
struct RuleSet {
  std::string environment;
  std::map<RealCase, std::vector<Result>> rounds;
};

/// The times of the rounds in which the host was the same to the default and to a choice.
struct PairedTimes {
  PairedTimes(const std::vector<Result>& usual, const std::vector<Result>& tuned,
              Objective objective) {
    for (std::size_t round = 0; round < usual.size(); ++round) {
      const std::optional<Measurement>& before = usual[round].measurement;
      const std::optional<Measurement>& after = tuned[round].measurement;
      if (!before || !after || before->host_was_busy || after->host_was_busy ||
          before->cores_moved != after->cores_moved) {
        continue;
      }
      usual_us.push_back(time_of(*before, objective));
      speedups.push_back(speedup_of(usual_us.back(), time_of(*after, objective)));
    }
    has_majority = 2 * speedups.size() > usual.size();
  }

  /// 0 if too few rounds count.
  double speedup() const { return has_majority ? median(speedups) : 0; }
  /// Whether the choice gains enough, and was slower in at most a quarter of the rounds.
  bool wins() const { return speedup() >= least_speedup && quantile(speedups, 0.25) > 1; }

  std::vector<double> usual_us;
  std::vector<double> speedups;
  bool has_majority = false;
};

class Confirmation {
 public:
  Confirmation(const RealMpi& mpi, TuningResult& found, const RuleFormat& rule_format,
               const DeployRules& deploy, const OnProgress& on_progress)
      : mpi_(mpi),
        found_(found),
        rule_format_(rule_format),
        deploy_(deploy),
        on_progress_(on_progress) {}

  void run() {
    std::vector<PointIndex> barriers;
    std::vector<PointIndex> others;
    for (std::size_t series = 0; series < found_.tuned.size(); ++series) {
      reset(found_.tuned[series]);
      const bool is_barrier = found_.tuned[series].series.collective() == Collective::barrier;
      for (std::size_t size = 0; size < found_.tuned[series].result.points.size(); ++size) {
        (is_barrier ? barriers : others).push_back({series, size});
      }
    }
    // A rule for the barrier would change the pause between the calls of the other collectives.
    for (const std::vector<PointIndex>& points : {barriers, others}) {
      const Picks too_long = confirm(screen(points));
      if (too_long.empty()) continue;
      for (const auto& [index, finalist] : too_long) halve_range(point_at(index));
      confirm(too_long);
    }
    for (const auto& [index, finalist] : confirmed_) {
      SeriesResult::Point& point = point_at(index);
      point.winner = point.finalists[finalist].choice;
      for (std::size_t config = 0; config < point.configs.size(); ++config) {
        point.configs[config].tuned = point.finalists[finalist].predicted[config];
      }
    }
  }

 private:
  SeriesResult::Point& point_at(PointIndex index) const {
    return found_.tuned[index.series].result.points[index.size];
  }
  const Series& series_at(PointIndex index) const { return found_.tuned[index.series].series; }
  bool is_by_size(const Series& series) const {
    return series.collective() != Collective::barrier &&
           rule_format_.tells_sizes_apart(series.collective());
  }

  /// Returns each point to the default. Its rule will cover at most one doubling of the size.
  void reset(TunedSeries& one) const {
    const std::vector<std::size_t>& sizes = one.series.sizes;
    if (is_by_size(one.series)) one.result.until_bytes = 0;
    for (std::size_t size = 0; size < sizes.size(); ++size) {
      SeriesResult::Point& point = one.result.points[size];
      point.winner = default_choice;
      for (ConfigResult& config_result : point.configs) config_result.tuned = config_result.usual;
      if (!is_by_size(one.series)) continue;
      point.from_bytes = sizes[size];
      point.until_bytes = std::max(2 * sizes[size], sizes[size] + 1);
      if (size + 1 < sizes.size()) point.until_bytes = std::min(point.until_bytes, sizes[size + 1]);
    }
  }

  /// A protocol may change just below the next power of two, since its limit counts a header.
  static void halve_range(SeriesResult::Point& point) {
    point.until_bytes = std::midpoint(point.until_bytes, point.from_bytes);
  }

  std::vector<RealCase> cases_at(PointIndex index, bool in_full) const {
    const Series& series = series_at(index);
    std::set<std::size_t> sizes{series.sizes[index.size]};
    if (in_full && is_by_size(series)) {
      // The last size that the rule covers and that is a whole number of elements of any type.
      const std::size_t last = (point_at(index).until_bytes - 1) / sizeof(double) * sizeof(double);
      sizes.insert(std::max(*sizes.begin(), last));
    }
    std::vector<RealCase> cases;
    for (std::size_t config = 0; config < series.configs.size(); ++config) {
      for (const std::size_t bytes : sizes) {
        cases.push_back({index, config, bytes});
        if (in_full) cases.push_back({index, config, bytes, /*back_to_back=*/true});
      }
    }
    return cases;
  }

  RuleSet rule_set_of(const Picks& picks, bool in_full) const {
    TuningResult trial = found_;
    RuleSet rule_set;
    for (const auto& [index, finalist] : picks) {
      trial.tuned[index.series].result.points[index.size].winner =
          point_at(index).finalists[finalist].choice;
      for (const RealCase& real_case : cases_at(index, in_full)) rule_set.rounds[real_case];
    }
    rule_set.environment = deploy_(trial.table());
    return rule_set;
  }

  void time_once(RuleSet& rule_set, int round) {
    std::vector<ResolvedCase> cases;
    for (const auto& [real_case, results] : rule_set.rounds) {
      ResolvedCase& resolved = cases.emplace_back(
          series_at(real_case.point).case_of(real_case.config, default_choice, real_case.bytes));
      resolved.machine = host_;
      if (real_case.back_to_back) resolved.asked.benchmark.method = Method::back_to_back;
    }
    const RealTiming how{confirmation_budget, static_cast<std::uint64_t>(round),
                         rule_set.environment};
    auto next = rule_set.rounds.begin();
    for (Result& result : mpi_.sweep(std::move(cases), how)) {
      if (!result.measurement) note_failure(result, rule_set);
      next++->second.push_back(std::move(result));
    }
  }

  void note_failure(const Result& result, const RuleSet& rule_set) {
    if (rule_set.environment.empty()) throw RunError("{}: {}", identify(result), result.failure);
    if (std::exchange(has_noted_failure_, true)) return;
    found_.notes.push_back(fmt::format("no rule is written where its job failed, as for {}: {}",
                                       identify(result), result.failure));
  }

  /// Times the rule sets and the default in turn, and returns the default's times.
  RuleSet time_against_default(std::vector<RuleSet>& rule_sets, int rounds) {
    RuleSet usual;
    for (const RuleSet& rule_set : rule_sets)
      usual.rounds.insert(rule_set.rounds.begin(), rule_set.rounds.end());
    for (int round = 0; round < rounds; ++round) {
      if (on_progress_) on_progress_(round, rounds);
      time_once(usual, round);
      for (RuleSet& rule_set : rule_sets) time_once(rule_set, round);
    }
    return usual;
  }

  /// Returns the fastest finalist at each point where one seems to beat the default.
  Picks screen(const std::vector<PointIndex>& points) {
    std::vector<Picks> by_place;
    for (const PointIndex index : points) {
      const std::size_t finalists = point_at(index).finalists.size();
      by_place.resize(std::max(by_place.size(), finalists));
      for (std::size_t place = 0; place < finalists; ++place) by_place[place][index] = place;
      found_.choices_timed += finalists * series_at(index).configs.size();
    }
    std::vector<RuleSet> rule_sets;
    rule_sets.reserve(by_place.size());
    for (const Picks& picks : by_place) rule_sets.push_back(rule_set_of(picks, /*in_full=*/false));
    const RuleSet usual = time_against_default(rule_sets, screening_rounds);

    Picks best;
    std::map<PointIndex, double> best_speedups;
    for (std::size_t place = 0; place < rule_sets.size(); ++place) {
      for (const auto& [real_case, results] : rule_sets[place].rounds) {
        const double speedup =
            PairedTimes(usual.rounds.at(real_case), results, found_.objective).speedup();
        if (speedup < std::max(least_speedup, best_speedups[real_case.point])) continue;
        best_speedups[real_case.point] = speedup;
        best[real_case.point] = place;
      }
    }
    drop_partial_series(best);
    return best;
  }

  /// A choice must win at its size in some configuration. It must lose in none of its cases: not on
  /// the slowest rank, not back to back, and not at the far end of its rule. Returns the picks that
  /// lose only there.
  Picks confirm(Picks picks) {
    std::vector rule_sets{rule_set_of(picks, /*in_full=*/true)};
    const RuleSet usual = time_against_default(rule_sets, confirming_rounds);
    const auto paired = [&](const RealCase& real_case, Objective objective) {
      return PairedTimes(usual.rounds.at(real_case), rule_sets.front().rounds.at(real_case),
                         objective);
    };
    const auto wins = [&](const RealCase& real_case) {
      return paired(real_case, found_.objective).wins();
    };
    const auto loses = [&](const RealCase& real_case) {
      return std::min(paired(real_case, Objective::mean).speedup(),
                      paired(real_case, Objective::max).speedup()) < least_speedup_of_a_tie;
    };
    const auto loses_at_own_size = [&](const RealCase& real_case) {
      return real_case.bytes == series_at(real_case.point).sizes[real_case.point.size] &&
             loses(real_case);
    };
    std::erase_if(picks, [&](const auto& pick) {
      return std::ranges::none_of(cases_at(pick.first, /*in_full=*/false), wins) ||
             std::ranges::any_of(cases_at(pick.first, /*in_full=*/true), loses_at_own_size);
    });
    Picks too_long = picks;
    std::erase_if(too_long, [&](const auto& pick) {
      return std::ranges::none_of(cases_at(pick.first, /*in_full=*/true), loses);
    });
    for (const auto& [index, finalist] : too_long) picks.erase(index);
    drop_partial_series(picks);

    for (const auto& [index, finalist] : picks) {
      for (const RealCase& real_case : cases_at(index, /*in_full=*/false)) {
        const PairedTimes times = paired(real_case, found_.objective);
        ConfigResult& config_result = point_at(index).configs[real_case.config];
        config_result.measured_usual_us = median(times.usual_us);
        config_result.measured_tuned_us = config_result.measured_usual_us / times.speedup();
      }
    }
    confirmed_.merge(picks);
    return too_long;
  }

  /// A rule that cannot tell sizes apart has to win at all of them.
  void drop_partial_series(Picks& picks) const {
    std::map<std::size_t, std::size_t> picked;
    for (const auto& [index, finalist] : picks) ++picked[index.series];
    std::erase_if(picks, [&](const auto& pick) {
      const Series& series = series_at(pick.first);
      return !is_by_size(series) && picked[pick.first.series] < series.sizes.size();
    });
  }

  const RealMpi& mpi_;
  TuningResult& found_;
  const RuleFormat& rule_format_;
  const DeployRules& deploy_;
  const OnProgress& on_progress_;
  // The machine's file may number the CPUs of another allocation.
  std::shared_ptr<const Machine> host_ = std::make_shared<const Machine>(load_machine("host"));
  Picks confirmed_;
  bool has_noted_failure_ = false;
};

}  // namespace

void confirm_in(const RealMpi& mpi, TuningResult& found, const RuleFormat& rule_format,
                const DeployRules& deploy, const OnProgress& on_progress) {
  found.real_library = mpi.identity().name;
  Confirmation(mpi, found, rule_format, deploy, on_progress).run();
}

}  // namespace shmsim
