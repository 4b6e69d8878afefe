#include "shmsim/tools/tune/race.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// A choice runs if it is expected to be within this factor of the best.
constexpr double within_reach = 1.25;
/// The power of its lag that a choice is assumed to keep at the next rank count, and at one that
/// spans a further level.
constexpr double lag_kept = 0.8;
constexpr double lag_kept_at_new_level = 0.5;
/// The last size says less about a choice than the last rank count does.
constexpr double doubt_of_last_size = 1.1;
/// Many algorithms send the same messages, and are close to the best only together.
constexpr std::size_t most_starters = 4;
/// A smaller gain is within the error of a quick simulation, and not worth another rule.
constexpr double gain_for_new_rule = 1.04;
constexpr int bisections = 3;

/// Where all pairs of ranks meet for each chunk, many chunks take minutes to simulate. That would
/// also be so for whoever simulates the table, so such a choice does not compete.
bool is_quick_to_simulate(const ResolvedCase& resolved) {
  constexpr std::size_t most_meetings = 1 << 16;
  const Benchmark& benchmark = resolved.asked.benchmark;
  const Choice& choice = *benchmark.algorithm;
  const Collective collective = choice.algorithm->collective;
  const bool is_alltoall = collective == Collective::alltoall;
  if (!is_alltoall && collective != Collective::allgather && !scatters_result(collective))
    return true;
  const Parameter* chunk = find_named(choice.algorithm->parameters, "chunk");
  if (chunk == nullptr) return true;
  const auto ranks = static_cast<std::size_t>(resolved.asked.ranks);
  const std::size_t chunks =
      divide_up(benchmark.bytes * (is_alltoall ? ranks : 1), choice.arguments[*chunk]);
  return chunks <= 1 || chunks * ranks * ranks <= most_meetings;
}

bool may_start(const Series& series, const Candidates& candidates, const std::string& choice,
               std::size_t bytes) {
  return candidates.admits(choice, bytes) && candidates.suits_levels(choice) &&
         is_quick_to_simulate(series.case_of(0, choice, bytes));
}

/// The geometric mean, rounded to three significant bits so that a table is easy to read.
std::size_t middle_of(std::size_t low, std::size_t high) {
  constexpr std::size_t word = 8;
  const auto mean = static_cast<std::size_t>(std::sqrt(low * high));
  const std::size_t unit = std::max(std::bit_floor(mean) / 4, word);
  return std::max((mean + unit / 2) / unit * unit, low + unit);
}

/// The size from which `later`, which leads at `high`, beats `earlier`, which leads at `low`.
std::size_t threshold(SeriesTimer& timer, const Candidates& candidates, const std::string& earlier,
                      std::size_t low, const std::string& later, std::size_t high) {
  for (int step = 0; step < bisections; ++step) {
    const std::size_t middle = middle_of(low, high);
    if (middle >= high) break;
    double gain = may_start(timer.series(), candidates, later, middle) ? 2 : 0;
    if (gain > 0 && may_start(timer.series(), candidates, earlier, middle)) {
      gain = timer.time(0, earlier, middle) / timer.time(0, later, middle);
    }
    if (gain < gain_for_new_rule && gain * gain_for_new_rule > 1) return middle;
    (gain > 1 ? high : low) = middle;
  }
  return high;
}

}  // namespace

// It is 0 for a choice that has never run at this size. Thresholds move down as the ranks grow, so
// the next size on fewer ranks counts too.
double Race::expected(const std::string& choice, std::size_t size, const Standings& smaller) const {
  if (!standings_[size].contains(choice)) return 0;
  double behind = standings_[size].at(choice);
  for (const Standings* other :
       {&smaller, &standings_[std::min(size + 1, standings_.size() - 1)]}) {
    if (other->contains(choice)) behind = std::min(behind, other->at(choice) * doubt_of_last_size);
  }
  return behind;
}

std::vector<std::string> Race::starters(
    std::size_t size, const Standings& smaller, const std::string& leader, bool spans_more,
    const std::function<bool(const std::string&)>& may_run) const {
  std::vector<std::string> order = choices_;
  const auto by_expected = [&](const std::string& choice) {
    return std::pair(expected(choice, size, smaller), choice);
  };
  std::ranges::sort(order, {}, by_expected);

  std::vector<std::string> chosen;
  std::size_t known = 0;
  for (const std::string& choice : order) {
    const double behind = expected(choice, size, smaller);
    const bool has_room = known < most_starters * (spans_more ? 2 : 1);
    const bool is_wanted = choice == leader || known == 0 || (has_room && behind < within_reach);
    if (!is_wanted || !may_run(choice)) continue;
    chosen.push_back(choice);
    if (behind > 0) ++known;
  }
  return chosen;
}

std::vector<Race::Lead> Race::run(SeriesTimer& timer, const Candidates& candidates,
                                  bool spans_more) {
  const std::vector<std::size_t>& sizes = timer.series().sizes;
  standings_.resize(sizes.size());
  for (Standings& standings : standings_) {
    for (auto& [choice, behind] : standings) {
      behind = std::pow(behind, spans_more ? lag_kept_at_new_level : lag_kept);
    }
  }

  std::vector<Lead> leads;
  Standings smaller;
  for (std::size_t size = 0; size < sizes.size(); ++size) {
    const std::size_t bytes = sizes[size];
    const std::string leader = leads.empty() ? "" : leads.back().choice;
    Standings times;
    for (const std::string& choice :
         starters(size, smaller, leader, spans_more, [&](const std::string& one) {
           return may_start(timer.series(), candidates, one, bytes);
         })) {
      times[choice] = timer.time(0, choice, bytes);
    }

    const auto [winner, best] =
        *std::ranges::min_element(times, {}, &Standings::value_type::second);
    for (auto& [choice, time] : times) standings_[size][choice] = time /= best;
    smaller = std::move(times);
    if (leads.empty()) {
      leads.push_back({0, winner});
    } else if (!smaller.contains(leader) || smaller.at(leader) > gain_for_new_rule) {
      leads.push_back(
          {threshold(timer, candidates, leader, sizes[size - 1], winner, bytes), winner});
    }
  }
  return leads;
}

}  // namespace shmsim
