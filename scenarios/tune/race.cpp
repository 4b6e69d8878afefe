#include "shmsim/scenarios/tune/race.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shmsim {
namespace {

constexpr double absent = std::numeric_limits<double>::infinity();
/// A simulation settles within 2%, so a smaller gain is no reason to change.
constexpr double worthwhile = 1.02;
/// Parameters seldom make up for more than this.
constexpr double within_reach = 1.3;
constexpr int crossing_steps = 2;

/// The worst ratio of a time to its site's least.
double regret_of(const std::vector<double>& times, const std::vector<double>& least) {
  double worst = 1;
  for (std::size_t site = 0; site < times.size(); ++site) {
    worst = std::max(worst, times[site] / least[site]);
  }
  return worst;
}

}  // namespace

Race::Race(Stopwatch& stopwatch, const Field& field)
    : stopwatch_(stopwatch),
      field_(field),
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

// Times grow with the size. The guess grants a choice half its own last slope, or less growth than
// the front has had, whichever is kinder.
bool Race::may_have_caught_up(const std::string& choice) const {
  const auto known = forms_.find(choice);
  if (!pruning_ || times_.empty() || known == forms_.end()) return true;
  const auto [bytes, time, time_per_byte, protocol] = known->second;
  const double by_slope = time + time_per_byte / 2 * static_cast<double>(bytes_ - bytes);
  const double by_front = time * std::pow(best_time() / best_times_.at(bytes), 0.75);
  // Past a protocol's threshold a time may even fall.
  const double doublings =
      std::log2(static_cast<double>(bytes_ + 1) / static_cast<double>(bytes + 1));
  return std::min(by_slope, by_front) * std::pow(0.96, doublings) < best_time() * least_regret();
}

void Race::enter(const std::string& choice) {
  if (times_.contains(choice) || !field_.admits(choice, bytes_)) return;
  const std::vector<double>& times = times_[choice] = stopwatch_.times(choice, bytes_);
  for (std::size_t site = 0; site < times.size(); ++site) {
    least_times_[site] = std::min(least_times_[site], times[site]);
  }
  const double time = geometric_mean(times);
  const Protocol protocol = stopwatch_.measurement(0, choice, bytes_).protocol;
  Form& form = forms_[choice];
  // A step from one protocol to another says nothing of the slope beyond it.
  const bool has_slope = form.time > 0 && form.time < time && form.protocol == protocol;
  const double slope =
      has_slope ? (time - form.time) / static_cast<double>(bytes_ - form.bytes) : 0;
  form = {bytes_, time, slope, protocol};
}

void Race::climb(std::string& choice) {
  for (std::string centre; centre != choice;) {
    centre = choice;
    for (const std::string& neighbour : field_.neighbours(centre, bytes_)) {
      if (!times_.contains(neighbour) && may_have_caught_up(neighbour)) enter(neighbour);
      if (regret(neighbour) * worthwhile < regret(choice)) choice = neighbour;
    }
  }
}

std::string Race::winner_at(std::size_t bytes) {
  bytes_ = bytes;
  times_.clear();
  least_times_.assign(stopwatch_.series().sites.size(), absent);
  enter(usual_choice);
  enter(holder_);
  for (const std::string& choice : climbers_) {
    if (!times_.contains(choice) && may_have_caught_up(choice)) enter(choice);
  }
  if (times_.empty()) return usual_choice;

  std::ranges::sort(climbers_, {},
                    [&](const std::string& choice) { return std::pair(regret(choice), choice); });
  for (std::string& choice : climbers_) {
    const double behind = regret(choice) / least_regret();
    if (behind < (pruning_ ? within_reach : absent)) climb(choice);
  }
  best_times_[bytes] = best_time();

  // What is safe on all sites is nowhere slower than what runs without tuning.
  if (const auto usual = times_.find(usual_choice); usual != times_.end()) {
    const std::vector<double> untuned = usual->second;
    std::erase_if(times_, [&](const auto& entry) { return regret_of(entry.second, untuned) > 1; });
  }
  // The fewer changes, the shorter the table, and the less rests on a close call.
  const double good_enough = least_regret() * worthwhile;
  if (regret(usual_choice) <= good_enough) {
    holder_ = usual_choice;
  } else if (regret(holder_) > good_enough) {
    holder_ = std::ranges::min_element(times_, {}, [&](const auto& entry) {
                return regret(entry.first);
              })->first;
  }
  return holder_;
}

std::vector<std::string> Race::winners() {
  const std::vector<std::size_t>& sizes = stopwatch_.series().sizes;
  std::vector<std::string> all(sizes.size());
  for (std::size_t size = 0; size < sizes.size(); ++size) all[size] = winner_at(sizes[size]);
  // What wins later may have been as good before, as a larger chunk is while the message fits.
  for (std::size_t size = sizes.size() - 1; size-- > 0;) {
    const std::string& later = all[size + 1];
    if (all[size] == usual_choice || !field_.admits(later, sizes[size])) continue;
    const double loss =
        regret_of(stopwatch_.times(later, sizes[size]), stopwatch_.times(all[size], sizes[size]));
    if (loss < std::sqrt(worthwhile)) all[size] = later;
  }
  return all;
}

std::string Race::winner_throughout() {
  const std::vector<std::size_t>& sizes = stopwatch_.series().sizes;
  std::vector<std::string> finalists = winners();
  finalists.push_back(usual_choice);
  return std::ranges::min(finalists, {}, [&](const std::string& choice) {
    std::vector<double> times;
    for (const std::size_t bytes : sizes) {
      if (!field_.admits(choice, bytes)) return absent;
      times.push_back(geometric_mean(stopwatch_.times(choice, bytes)));
    }
    return geometric_mean(times) * (choice == usual_choice ? 1 : worthwhile);
  });
}

std::size_t Race::crossing(const std::string& earlier, std::size_t low, const std::string& later,
                           std::size_t high) {
  for (int step = 0; step < crossing_steps; ++step) {
    const std::size_t middle = stopwatch_.series().between(low, high);
    if (middle == low || !field_.admits(earlier, middle) || !field_.admits(later, middle)) break;
    const std::vector<double> before = stopwatch_.times(earlier, middle);
    const std::vector<double> after = stopwatch_.times(later, middle);
    (regret_of(after, before) < regret_of(before, after) ? high : low) = middle;
  }
  return high;
}

}  // namespace shmsim
