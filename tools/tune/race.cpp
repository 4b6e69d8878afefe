#include "shmsim/tools/tune/race.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "shmsim/base/statistics.hpp"

namespace shmsim {
namespace {

constexpr double absent = std::numeric_limits<double>::infinity();
/// A simulated time converges to within 2%, so a smaller gain is no reason to change from one tuned
/// choice to another.
constexpr double worthwhile = 1.02;
/// An algorithm that is behind by this factor is not tuned further, since parameters seldom gain
/// more.
constexpr double within_reach = 1.3;
constexpr int crossing_steps = 2;

/// The largest ratio, over all sites, of a time to the best time at that site.
double regret_of(const std::vector<double>& times, const std::vector<double>& least) {
  double worst = 1;
  for (std::size_t site = 0; site < times.size(); ++site) {
    worst = std::max(worst, times[site] / least[site]);
  }
  return worst;
}

void lower_to(std::vector<double>& least, const std::vector<double>& times) {
  std::ranges::transform(least, times, least.begin(), std::ranges::min);
}

}  // namespace

Race::Race(Stopwatch& stopwatch, const Field& field, Acceptance acceptance)
    : stopwatch_(stopwatch),
      field_(field),
      acceptance_(acceptance),
      pruning_(stopwatch.effort() == Effort::quick),
      climbers_(field.starts()) {}

double Race::regret(const std::string& choice) const {
  const auto entered = times_.find(choice);
  return entered == times_.end() ? absent : regret_of(entered->second, least_times_);
}

double Race::least_regret() const {
  double least = absent;
  for (const auto& [choice, times] : times_) least = std::min(least, regret(choice));
  return least;
}

double Race::best_time() const {
  return geometric_mean(least_times_);
}

// The geometric mean that a choice must reach to beat the default. With several sites, it needs to
// gain `least_speedup` at only one of them.
double Race::time_to_beat_default() const {
  const std::vector<double>& usual = times_.at(usual_choice);
  return geometric_mean(usual) / std::pow(least_speedup, 1.0 / static_cast<double>(usual.size()));
}

// Estimates a skipped choice's time optimistically. Since times grow with size, its last time is
// extrapolated in two ways: at half its last slope, and with somewhat less growth than the best
// time has had. The lower estimate counts.
bool Race::may_have_caught_up(const std::string& choice) const {
  if (times_.contains(choice) || disqualified_.contains(choice)) return false;
  const auto known = forms_.find(choice);
  if (!pruning_ || known == forms_.end()) return true;
  const auto [bytes, time, time_per_byte, protocol] = known->second;
  const double by_slope = time + time_per_byte / 2 * static_cast<double>(bytes_ - bytes);
  const double by_front = time * std::pow(best_time() / best_times_.at(bytes), 0.75);
  // A time may even fall past a protocol's threshold, so each doubling of the size takes off 4%.
  const double doublings =
      std::log2(static_cast<double>(bytes_ + 1) / static_cast<double>(bytes + 1));
  const double to_beat = std::min(best_time() * least_regret(), time_to_beat_default());
  return std::min(by_slope, by_front) * std::pow(0.96, doublings) < to_beat;
}

void Race::enter(const std::string& choice) {
  if (times_.contains(choice) || !field_.admits(choice, bytes_)) return;
  const std::vector<double>& times = times_[choice] = stopwatch_.times(choice, bytes_);
  lower_to(least_times_, times);
  const double time = geometric_mean(times);
  const Protocol protocol = stopwatch_.measurement(0, choice, bytes_).protocol;
  Form& form = forms_[choice];
  // A jump in time between two protocols says nothing about the slope after it.
  const bool has_slope = form.time > 0 && form.time < time && form.protocol == protocol;
  const double slope =
      has_slope ? (time - form.time) / static_cast<double>(bytes_ - form.bytes) : 0;
  form = {bytes_, time, slope, protocol};
}

void Race::climb(std::string& choice) {
  for (std::string centre; centre != choice;) {
    centre = choice;
    for (const std::string& neighbour : field_.neighbours(centre, bytes_)) {
      if (may_have_caught_up(neighbour)) enter(neighbour);
      if (regret(neighbour) * worthwhile < regret(choice)) choice = neighbour;
    }
  }
}

std::string Race::front_runner() {
  for (const std::string& choice : climbers_) {
    if (may_have_caught_up(choice)) enter(choice);
  }
  std::ranges::sort(climbers_, {},
                    [&](const std::string& choice) { return std::pair(regret(choice), choice); });
  for (std::string& choice : climbers_) {
    const double behind = regret(choice) / least_regret();
    if (behind < (pruning_ ? within_reach : absent)) climb(choice);
  }
  // Keep the previous size's winner if it is nearly the best, since that shortens the table.
  if (holder_ != usual_choice && regret(holder_) <= least_regret() * worthwhile) return holder_;
  const auto by_regret = [&](const auto& entry) { return regret(entry.first); };
  return std::ranges::min_element(times_, {}, by_regret)->first;
}

void Race::disqualify(const std::string& choice) {
  disqualified_.insert(choice);
  times_.erase(choice);
  least_times_ = times_.at(usual_choice);
  for (const auto& [other, times] : times_) lower_to(least_times_, times);
}

bool Race::may_replace_default(const std::string& choice, std::size_t bytes) {
  return choice == usual_choice ||
         (field_.admits(choice, bytes) && acceptance_.beats_default(choice, bytes));
}

std::string Race::winner_at(std::size_t bytes) {
  bytes_ = bytes;
  times_.clear();
  disqualified_.clear();
  least_times_.assign(stopwatch_.series().sites.size(), absent);
  enter(usual_choice);
  enter(holder_);
  std::string winner = front_runner();
  while (!may_replace_default(winner, bytes)) {
    disqualify(winner);
    winner = front_runner();
  }
  best_times_[bytes] = best_time();
  return holder_ = winner;
}

std::vector<std::string> Race::winners() {
  const std::vector<std::size_t>& sizes = stopwatch_.series().sizes;
  std::vector<std::string> all(sizes.size());
  for (std::size_t size = 0; size < sizes.size(); ++size) all[size] = winner_at(sizes[size]);
  // The next size's winner also takes this size if it is as good here. For example, a larger chunk
  // makes no difference while the message fits in one.
  for (std::size_t size = sizes.size() - 1; size-- > 0;) {
    const std::string& later = all[size + 1];
    if (all[size] == usual_choice || later == usual_choice || !field_.admits(later, sizes[size]))
      continue;
    const double loss =
        regret_of(stopwatch_.times(later, sizes[size]), stopwatch_.times(all[size], sizes[size]));
    if (loss < std::sqrt(worthwhile) && may_replace_default(later, sizes[size])) all[size] = later;
  }
  return all;
}

std::string Race::winner_throughout() {
  const std::vector<std::size_t>& sizes = stopwatch_.series().sizes;
  std::vector<std::string> finalists = winners();
  finalists.insert(finalists.begin(), usual_choice);
  return std::ranges::min(finalists, {}, [&](const std::string& choice) {
    const bool replaces = choice != usual_choice;
    std::vector<double> times;
    for (const std::size_t bytes : sizes) {
      if (replaces && !(field_.admits(choice, bytes) && acceptance_.never_loses(choice, bytes))) {
        return absent;
      }
      times.push_back(geometric_mean(stopwatch_.times(choice, bytes)));
    }
    return geometric_mean(times) * (replaces ? least_speedup : 1);
  });
}

std::size_t Race::crossing(const std::string& earlier, std::size_t low, const std::string& later,
                           std::size_t high) {
  for (int step = 0; step < crossing_steps; ++step) {
    const std::size_t middle = stopwatch_.series().between(low, high);
    if (middle == low || !field_.admits(earlier, middle) || !field_.admits(later, middle)) break;
    const std::vector<double> before = stopwatch_.times(earlier, middle);
    const std::vector<double> after = stopwatch_.times(later, middle);
    const bool later_is_faster = regret_of(after, before) < regret_of(before, after);
    const bool faster_may_run = may_replace_default(later_is_faster ? later : earlier, middle);
    (later_is_faster == faster_may_run ? high : low) = middle;
  }
  return high;
}

}  // namespace shmsim
