#include "shmsim/tools/tune/winner_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "shmsim/base/statistics.hpp"
#include "shmsim/scenarios/benchmarks/warmup.hpp"

namespace shmsim {
namespace {

constexpr double absent = std::numeric_limits<double>::infinity();
/// A simulated time converges to within 2%, so a smaller gain is no reason to change from one tuned
/// choice to another.
constexpr double least_gain = 1.02;
/// An algorithm that is behind by this factor is not tuned further, since parameters seldom gain
/// more.
constexpr double max_ratio_to_best = 1.3;
/// A default that loses by this factor in a quick timing is not timed again in full. It is often
/// the most expensive case to simulate, and more calls only give its queues time to fill and slow
/// it. Nor is the winner, unless its ranks can run ahead and fill its own queues.
constexpr double clear_margin = 2;
constexpr int crossing_steps = 2;
/// A choice that is predicted to lose by less than this factor may still win for real.
constexpr double doubtful_loss = 1.15;
constexpr std::size_t most_finalists = 3;

/// The largest ratio, over all configurations, of a time to the best time at that configuration.
double regret_of(const std::vector<double>& times, const std::vector<double>& least) {
  double worst = 1;
  for (std::size_t config = 0; config < times.size(); ++config) {
    worst = std::max(worst, times[config] / least[config]);
  }
  return worst;
}

void lower_to(std::vector<double>& least, const std::vector<double>& times) {
  std::ranges::transform(least, times, least.begin(), std::ranges::min);
}

}  // namespace

// The cheap simulations come first, since most choices fail on one of them.
bool Acceptance::reaches(double speedup, std::size_t config, const std::string& choice,
                         std::size_t bytes) const {
  const auto gains = [&](double least, TimingMode mode, Objective objective) {
    const auto time = [&](const std::string& timed, Effort effort) {
      return time_of(timer_.measurement(config, timed, bytes, {effort, mode.back_to_back}),
                     objective);
    };
    const bool may_slow_down = ranks_can_run_ahead(
        timed_case(timer_.series().case_of(config, choice, bytes), mode).asked.benchmark);
    const double margin = speedup_of(time(default_choice, timer_.effort()),
                                     time(choice, may_slow_down ? mode.effort : timer_.effort()));
    return margin >= clear_margin * least ||
           speedup_of(time(default_choice, mode.effort), time(choice, mode.effort)) >= least;
  };
  const auto holds = [&](Effort effort) {
    const TimingMode apart{effort};
    const TimingMode back_to_back{effort, /*back_to_back=*/true};
    return gains(speedup, apart, timer_.objective()) && gains(1, apart, Objective::max) &&
           gains(1, back_to_back, Objective::mean) && gains(1, back_to_back, Objective::max);
  };
  return holds(timer_.effort()) && holds(confirmation_);
}

bool Acceptance::never_loses(const std::string& choice, std::size_t bytes) const {
  for (std::size_t config = 0; config < timer_.series().configs.size(); ++config) {
    if (!reaches(1, config, choice, bytes)) return false;
  }
  return true;
}

bool Acceptance::beats_default(const std::string& choice, std::size_t bytes) const {
  for (std::size_t config = 0; config < timer_.series().configs.size(); ++config) {
    if (reaches(least_speedup, config, choice, bytes)) return never_loses(choice, bytes);
  }
  return false;
}

WinnerSearch::WinnerSearch(SeriesTimer& timer, const Candidates& candidates, Acceptance acceptance)
    : timer_(timer),
      candidates_(candidates),
      acceptance_(acceptance),
      pruning_(timer.effort() == Effort::quick),
      local_optima_(candidates.starts()) {}

double WinnerSearch::regret(const std::string& choice) const {
  const auto entered = times_.find(choice);
  return entered == times_.end() ? absent : regret_of(entered->second, least_times_);
}

double WinnerSearch::least_regret() const {
  double least = absent;
  for (const auto& [choice, times] : times_) least = std::min(least, regret(choice));
  return least;
}

double WinnerSearch::best_time() const {
  return geometric_mean(least_times_);
}

// The geometric mean that a choice must reach to beat the default. With several configurations, it
// needs to gain `least_speedup` at only one of them.
double WinnerSearch::time_to_beat_default() const {
  const std::vector<double>& usual = times_.at(default_choice);
  return geometric_mean(usual) / std::pow(least_speedup, 1.0 / static_cast<double>(usual.size()));
}

// Estimates a skipped choice's time optimistically. Since times grow with size, its last time is
// extrapolated in two ways: at half its last slope, and with somewhat less growth than the best
// time has had. The lower estimate counts.
bool WinnerSearch::may_have_caught_up(const std::string& choice) const {
  if (times_.contains(choice) || rejected_.contains(choice)) return false;
  const auto known = last_timings_.find(choice);
  if (!pruning_ || known == last_timings_.end()) return true;
  const auto [bytes, time, time_per_byte, protocol] = known->second;
  const double by_slope = time + time_per_byte / 2 * static_cast<double>(bytes_ - bytes);
  const double by_best = time * std::pow(best_time() / best_times_.at(bytes), 0.75);
  // A time may even fall past a protocol's threshold, so each doubling of the size takes off 4%.
  const double doublings =
      std::log2(static_cast<double>(bytes_ + 1) / static_cast<double>(bytes + 1));
  const double to_beat = std::min(best_time() * least_regret(), time_to_beat_default());
  return std::min(by_slope, by_best) * std::pow(0.96, doublings) < to_beat;
}

void WinnerSearch::try_choice(const std::string& choice) {
  if (times_.contains(choice) || !candidates_.admits(choice, bytes_)) return;
  const std::vector<double>& times = times_[choice] = timer_.times(choice, bytes_);
  lower_to(least_times_, times);
  const double time = geometric_mean(times);
  const Protocol protocol = timer_.measurement(0, choice, bytes_).protocol;
  LastTiming& last = last_timings_[choice];
  // A jump in time between two protocols says nothing about the slope after it.
  const bool has_slope = last.time > 0 && last.time < time && last.protocol == protocol;
  const double slope =
      has_slope ? (time - last.time) / static_cast<double>(bytes_ - last.bytes) : 0;
  last = {bytes_, time, slope, protocol};
}

void WinnerSearch::climb(std::string& choice) {
  for (std::string centre; centre != choice;) {
    centre = choice;
    for (const std::string& neighbour : candidates_.neighbours(centre, bytes_)) {
      if (may_have_caught_up(neighbour)) try_choice(neighbour);
      if (regret(neighbour) * least_gain < regret(choice)) choice = neighbour;
    }
  }
}

std::string WinnerSearch::fastest() {
  for (const std::string& choice : local_optima_) {
    if (may_have_caught_up(choice)) try_choice(choice);
  }
  std::ranges::sort(local_optima_, {},
                    [&](const std::string& choice) { return std::pair(regret(choice), choice); });
  for (std::string& choice : local_optima_) {
    const double behind = regret(choice) / least_regret();
    if (behind < (pruning_ ? max_ratio_to_best : absent)) climb(choice);
  }
  // Keep the previous size's winner if it is nearly the best, since that shortens the table.
  if (incumbent_ != default_choice && regret(incumbent_) <= least_regret() * least_gain)
    return incumbent_;
  const auto by_regret = [&](const auto& entry) { return regret(entry.first); };
  return std::ranges::min_element(times_, {}, by_regret)->first;
}

void WinnerSearch::note_contenders() {
  const auto runs = [&](const std::string& choice) {
    return selection_of(timer_.series().case_of(0, choice, bytes_)).ran();
  };
  std::vector<std::string>& contenders = contenders_[bytes_] = {};
  for (const auto& [choice, times] : times_) {
    if (regret(choice) < doubtful_loss * regret(default_choice) &&
        runs(choice) != runs(default_choice)) {
      contenders.push_back(choice);
    }
  }
  std::ranges::sort(contenders, {},
                    [&](const std::string& choice) { return std::pair(regret(choice), choice); });
}

std::vector<std::string> WinnerSearch::finalists(std::size_t bytes,
                                                 const std::string& winner) const {
  const auto algorithm_of = [](std::string_view choice) {
    return choice.substr(0, choice.find(':'));
  };
  std::vector<std::string> chosen;
  if (winner != default_choice) chosen.push_back(winner);
  if (!contenders_.contains(bytes)) return chosen;
  for (const std::string& choice : contenders_.at(bytes)) {
    const bool is_new = std::ranges::count(chosen, algorithm_of(choice), algorithm_of) == 0;
    if (is_new && chosen.size() < most_finalists) chosen.push_back(choice);
  }
  return chosen;
}

void WinnerSearch::reject(const std::string& choice) {
  rejected_.insert(choice);
  times_.erase(choice);
  least_times_ = times_.at(default_choice);
  for (const auto& [other, times] : times_) lower_to(least_times_, times);
}

bool WinnerSearch::may_replace_default(const std::string& choice, std::size_t bytes) {
  return choice == default_choice ||
         (candidates_.admits(choice, bytes) && acceptance_.beats_default(choice, bytes));
}

std::string WinnerSearch::winner_at(std::size_t bytes) {
  bytes_ = bytes;
  times_.clear();
  rejected_.clear();
  least_times_.assign(timer_.series().configs.size(), absent);
  try_choice(default_choice);
  try_choice(incumbent_);
  std::string winner = fastest();
  note_contenders();
  while (!may_replace_default(winner, bytes)) {
    reject(winner);
    winner = fastest();
  }
  best_times_[bytes] = best_time();
  return incumbent_ = winner;
}

std::vector<std::string> WinnerSearch::winners() {
  const std::vector<std::size_t>& sizes = timer_.series().sizes;
  std::vector<std::string> all(sizes.size());
  for (std::size_t size = 0; size < sizes.size(); ++size) all[size] = winner_at(sizes[size]);
  // The next size's winner also takes this size if it is as good here. For example, a larger chunk
  // makes no difference while the message fits in one.
  for (std::size_t size = sizes.size() - 1; size-- > 0;) {
    const std::string& later = all[size + 1];
    if (all[size] == default_choice || later == default_choice ||
        !candidates_.admits(later, sizes[size]))
      continue;
    const double loss =
        regret_of(timer_.times(later, sizes[size]), timer_.times(all[size], sizes[size]));
    if (loss < std::sqrt(least_gain) && may_replace_default(later, sizes[size])) all[size] = later;
  }
  return all;
}

std::string WinnerSearch::winner_throughout() {
  const std::vector<std::size_t>& sizes = timer_.series().sizes;
  std::vector<std::string> choices = winners();
  choices.insert(choices.begin(), default_choice);
  return std::ranges::min(choices, {}, [&](const std::string& choice) {
    const bool replaces = choice != default_choice;
    std::vector<double> times;
    for (const std::size_t bytes : sizes) {
      if (replaces &&
          !(candidates_.admits(choice, bytes) && acceptance_.never_loses(choice, bytes))) {
        return absent;
      }
      times.push_back(geometric_mean(timer_.times(choice, bytes)));
    }
    return geometric_mean(times) * (replaces ? least_speedup : 1);
  });
}

std::size_t WinnerSearch::crossing(const std::string& earlier, std::size_t low,
                                   const std::string& later, std::size_t high) {
  for (int step = 0; step < crossing_steps; ++step) {
    const std::size_t middle = timer_.series().between(low, high);
    if (middle == low || !candidates_.admits(earlier, middle) || !candidates_.admits(later, middle))
      break;
    const std::vector<double> before = timer_.times(earlier, middle);
    const std::vector<double> after = timer_.times(later, middle);
    const bool later_is_faster = regret_of(after, before) < regret_of(before, after);
    const bool faster_may_run = may_replace_default(later_is_faster ? later : earlier, middle);
    (later_is_faster == faster_may_run ? high : low) = middle;
  }
  return high;
}

}  // namespace shmsim
