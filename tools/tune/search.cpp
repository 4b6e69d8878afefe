#include "shmsim/tools/tune/search.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/tune/flags.hpp"
#include "shmsim/tools/tune/race.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flag, kind, factor, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, usual, tuned, flags, forgone, usual_back_to_back_us,
                                   tuned_back_to_back_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict::Point, winner, from_bytes, displaces_usual, sites)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, points, until_bytes, simulations)

namespace {

/// Only latency matters up to `tiny_bytes`, and only bandwidth from `huge_bytes` on. So a winner in
/// either range is extended to all smaller or all larger sizes.
constexpr std::size_t tiny_bytes = 8;
constexpr std::size_t huge_bytes = 1 * mib;

std::vector<Series> series_of(const std::vector<ResolvedCase>& cases) {
  std::map<std::pair<Collective, int>, std::map<std::size_t, std::vector<ResolvedCase>>> grouped;
  for (const ResolvedCase& resolved : cases) {
    const Case& asked = resolved.asked;
    grouped[{*asked.benchmark.op->collective(), asked.ranks}][asked.benchmark.bytes].push_back(
        resolved);
  }
  std::vector<Series> all;
  for (const auto& [key, by_size] : grouped) {
    Series& series = all.emplace_back(Series{by_size.begin()->second});
    for (const auto& [bytes, sites] : by_size) series.sizes.push_back(bytes);
    if (key.first == Collective::barrier) series.sizes = {0};
  }
  return all;
}

void add(std::vector<Flag>& flags, std::optional<Flag> flag) {
  if (flag) flags.push_back(std::move(*flag));
}

Outcome outcome_of(Stopwatch& stopwatch, std::size_t site, const std::string& winner,
                   std::size_t smaller, std::size_t bytes, const SearchOptions& options) {
  Outcome outcome{stopwatch.measurement(site, usual_choice, bytes),
                  stopwatch.measurement(site, winner, bytes),
                  losses_to_parts(stopwatch, site, bytes)};
  add(outcome.flags, byte_cliff(stopwatch, site, smaller, bytes));
  if (options.times_back_to_back) {
    const TimingMode mode{options.effort, /*back_to_back=*/true};
    outcome.usual_back_to_back_us = stopwatch.measurement(site, usual_choice, bytes, mode).max_us;
    outcome.tuned_back_to_back_us = stopwatch.measurement(site, winner, bytes, mode).max_us;
  }
  return outcome;
}

Field field_of(const Series& series, const Dialect& dialect, const SearchOptions& options) {
  std::vector<Choice> named = options.named;
  std::erase_if(named, [&](const Choice& choice) {
    return choice.algorithm->collective != series.collective();
  });
  return {series, dialect, std::move(named), options.assumed};
}

/// Returns a winner for each size.
std::vector<std::string> winners_of(Race& race, const Series& series, const Dialect& dialect,
                                    const SearchOptions& options) {
  const Collective collective = series.collective();
  const auto throughout = [&](const std::string& choice) {
    return std::vector(series.sizes.size(), choice);
  };
  if (options.forced.contains(collective)) return throughout(usual_choice);
  return dialect.tells_sizes_apart(collective) ? race.winners()
                                               : throughout(race.winner_throughout());
}

/// Repeats the search under one more assumption, and records the further speedup. Most of the
/// simulations are already cached. No rule comes of this, so the winners are not confirmed at full
/// effort.
void add_forgone(Verdict& verdict, Assumption assumption, Stopwatch& stopwatch,
                 const Dialect& dialect, SearchOptions options) {
  const Series& series = stopwatch.series();
  options.assumed.insert(assumption);
  const Field field = field_of(series, dialect, options);
  Race race(stopwatch, field, Acceptance(stopwatch, options.effort));
  const std::vector<std::string> winners = winners_of(race, series, dialect, options);
  for (std::size_t size = 0; size < series.sizes.size(); ++size) {
    Verdict::Point& point = verdict.points[size];
    const std::size_t bytes = series.sizes[size];
    for (std::size_t site = 0; site < series.sites.size(); ++site) {
      point.sites[site].forgone[assumption] =
          stopwatch.time(site, point.winner, bytes) / stopwatch.time(site, winners[size], bytes);
    }
  }
}

Verdict judge(const Series& series, const Dialect& dialect, const SearchOptions& options) {
  Stopwatch stopwatch(series, options.objective, options.effort);
  const Field field = field_of(series, dialect, options);
  Race race(stopwatch, field, Acceptance(stopwatch, Effort::full));
  const bool by_size = dialect.tells_sizes_apart(series.collective());
  const std::vector<std::string> winners = winners_of(race, series, dialect, options);

  Verdict verdict;
  std::size_t smaller = 0;
  for (const std::size_t bytes : series.sizes) {
    Verdict::Point point{winners[verdict.points.size()], bytes};
    if (verdict.points.empty()) {
      if (bytes <= tiny_bytes || !by_size) point.from_bytes = 0;
    } else if (const std::string& before = verdict.points.back().winner; before != point.winner) {
      point.from_bytes = race.crossing(before, smaller, point.winner, bytes);
    }
    for (std::size_t site = 0; site < series.sites.size(); ++site) {
      point.sites.push_back(outcome_of(stopwatch, site, point.winner, smaller, bytes, options));
    }
    point.displaces_usual =
        !dialect.can_keep(selection_of(series.case_of(0, usual_choice, bytes)).ran());
    verdict.points.push_back(std::move(point));
    smaller = bytes;
  }
  const bool open_ended =
      smaller >= huge_bytes || !by_size || series.collective() == Collective::barrier;
  verdict.until_bytes = open_ended ? 0 : std::max(2 * smaller, smaller + 1);
  for (const Assumption assumption : field.useful_assumptions()) {
    add_forgone(verdict, assumption, stopwatch, dialect, options);
  }
  verdict.simulations = stopwatch.simulations();
  return verdict;
}

void flag_rank_cliffs(Search& found) {
  for (std::size_t index = 1; index < found.tuned.size(); ++index) {
    const auto& [fewer, without] = found.tuned[index - 1];
    auto& [series, verdict] = found.tuned[index];
    if (fewer.collective() != series.collective() || fewer.ranks() != series.ranks() - 1 ||
        fewer.sizes != series.sizes) {
      continue;
    }
    for (std::size_t size = 0; size < series.sizes.size(); ++size) {
      for (std::size_t site = 0; site < series.sites.size(); ++site) {
        Outcome& outcome = verdict.points[size].sites[site];
        add(outcome.flags,
            rank_cliff(series.ranks(), time_of(outcome.usual, found.objective),
                       time_of(without.points[size].sites[site].usual, found.objective)));
      }
    }
  }
}

/// Decides about a default that can only be turned off for a whole collective. It is turned off if
/// rules beat it in every case. Such a default is at its best on the shortest calls, so those must
/// be among the cases.
void weigh_displacement(Search& found, Collective collective, const SearchOptions& options) {
  std::vector<Verdict::Point*> displacing;
  bool has_shortest = true;
  for (auto& [series, verdict] : found.tuned) {
    if (series.collective() != collective) continue;
    has_shortest = has_shortest && (options.has_all_calls || series.sizes.front() <= tiny_bytes);
    for (Verdict::Point& point : verdict.points) {
      if (point.displaces_usual) displacing.push_back(&point);
    }
  }
  const auto beaten = std::ranges::count_if(
      displacing, [](const Verdict::Point* point) { return point->winner != usual_choice; });
  const bool replaced = has_shortest && beaten == std::ssize(displacing);
  if (beaten > 0) {
    found.notes.push_back(fmt::format(
        "the library's {} can be turned off only for all calls of {}; rules beat it in {} of {} "
        "cases{}, so {}",
        displacing.front()->sites.front().usual.ran, name_of(collective, collective_names), beaten,
        displacing.size(), has_shortest ? "" : ", but short calls were not tuned",
        replaced ? "it is turned off, also where nothing was tuned" : "it stays"));
  }
  if (replaced) return;
  for (Verdict::Point* point : displacing) {
    point->winner = usual_choice;
    point->displaces_usual = false;
    for (Outcome& outcome : point->sites) {
      outcome.tuned = outcome.usual;
      outcome.tuned_back_to_back_us = outcome.usual_back_to_back_us;
    }
  }
}

Bands bands_of(const TunedSeries& one) {
  Bands bands(1);
  const auto extend = [&](std::size_t from_bytes, const std::optional<Choice>& choice) {
    if (choice == bands.back().choice) return;
    if (from_bytes == bands.back().from_bytes) bands.pop_back();
    bands.push_back({from_bytes, choice});
  };
  for (const Verdict::Point& point : one.verdict.points) {
    extend(point.from_bytes, one.series.case_of(0, point.winner, 0).asked.benchmark.algorithm);
  }
  if (one.verdict.until_bytes > 0) extend(one.verdict.until_bytes, std::nullopt);
  return bands;
}

}  // namespace

std::vector<double> Search::speedups(const TunedSeries& one) const {
  std::vector<double> all;
  for (const Verdict::Point& point : one.verdict.points) {
    for (const Outcome& outcome : point.sites) all.push_back(outcome.speedup(objective));
  }
  return all;
}

TuningTable Search::table() const {
  TuningTable table;
  for (const TunedSeries& one : tuned) {
    Bands bands = bands_of(one);
    if (bands.size() == 1 && !bands.front().choice) continue;
    table.bands[one.series.collective()][one.series.ranks()] = std::move(bands);
    if (std::ranges::any_of(one.verdict.points, &Verdict::Point::displaces_usual)) {
      table.displacing.insert(one.series.collective());
    }
  }
  return table;
}

Search search(const std::vector<ResolvedCase>& cases, const Dialect& dialect,
              const SearchOptions& options, int workers, const OnProgress& on_progress) {
  const std::vector<Series> all = series_of(cases);
  const auto work = [&](std::size_t index) { return judge(all[index], dialect, options); };
  const auto replies = map_in_workers(all.size(), workers, work, on_progress);

  Search found{options.objective};
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto& reply = replies[index];
    const Series& series = all[index];
    if (reply.value) {
      found.tuned.push_back({series, *reply.value});
    } else {
      found.failures.push_back(fmt::format("{} on {} ranks was not tuned: {}",
                                           name_of(series.collective(), collective_names),
                                           series.ranks(), reply.failure));
    }
  }
  flag_rank_cliffs(found);
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    weigh_displacement(found, static_cast<Collective>(collective), options);
  }
  return found;
}

}  // namespace shmsim
