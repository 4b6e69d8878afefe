#include "shmsim/scenarios/tune/search.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/measurement_json.hpp"
#include "shmsim/scenarios/sweep/tasks.hpp"
#include "shmsim/scenarios/tune/flags.hpp"
#include "shmsim/scenarios/tune/race.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flag, kind, factor, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, usual, tuned, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict::Point, winner, from_bytes, displaces_usual, sites)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, points, until_bytes, simulations)

namespace {

/// Up to the first size only latency counts, and from the second only bandwidth. So the winners of
/// such sizes also take all beyond them.
constexpr std::size_t tiny_bytes = 8;
constexpr std::size_t huge_bytes = 1 * mib;

std::vector<Series> series_of(const std::vector<ResolvedCase>& cases) {
  std::map<std::pair<Op, int>, std::map<std::size_t, std::vector<ResolvedCase>>> grouped;
  for (const ResolvedCase& resolved : cases) {
    const Case& asked = resolved.asked;
    grouped[{asked.benchmark.op, asked.ranks}][asked.benchmark.bytes].push_back(resolved);
  }
  std::vector<Series> all;
  for (const auto& [key, by_size] : grouped) {
    Series& series = all.emplace_back(Series{by_size.begin()->second});
    for (const auto& [bytes, sites] : by_size) series.sizes.push_back(bytes);
    if (key.first == Op::barrier) series.sizes = {0};
  }
  return all;
}

void add(std::vector<Flag>& flags, std::optional<Flag> flag) {
  if (flag) flags.push_back(std::move(*flag));
}

Outcome outcome_of(Stopwatch& stopwatch, std::size_t site, const std::string& winner,
                   std::size_t smaller, std::size_t bytes) {
  Outcome outcome{stopwatch.measurement(site, usual_choice, bytes),
                  stopwatch.measurement(site, winner, bytes),
                  losses_to_parts(stopwatch, site, bytes)};
  add(outcome.flags, byte_cliff(stopwatch, site, smaller, bytes));
  return outcome;
}

Verdict judge(const Series& series, const Dialect& dialect, const SearchOptions& options) {
  std::vector<Choice> named = options.named;
  std::erase_if(named, [&](const Choice& choice) {
    return choice.algorithm->collective != series.collective();
  });
  Stopwatch stopwatch(series, options.objective, options.effort);
  const Field field(series, dialect, std::move(named));
  Race race(stopwatch, field);
  const bool by_size = dialect.tells_sizes_apart(series.collective());
  const std::vector<std::string> winners =
      by_size ? race.winners() : std::vector(series.sizes.size(), race.winner_throughout());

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
      point.sites.push_back(outcome_of(stopwatch, site, point.winner, smaller, bytes));
    }
    point.displaces_usual = point.winner != usual_choice && !field.admits(usual_choice, bytes);
    verdict.points.push_back(std::move(point));
    smaller = bytes;
  }
  const bool open_ended =
      smaller >= huge_bytes || !by_size || series.collective() == Collective::barrier;
  verdict.until_bytes = open_ended ? 0 : std::max(2 * smaller, smaller + 1);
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

/// What can only be turned off for a whole collective is turned off if that gains on the whole.
void weigh_displacement(Search& found, Collective collective) {
  std::vector<Verdict::Point*> displacing;
  std::vector<double> speedups;
  for (auto& [series, verdict] : found.tuned) {
    for (Verdict::Point& point : verdict.points) {
      if (series.collective() != collective || !point.displaces_usual) continue;
      displacing.push_back(&point);
      for (const Outcome& outcome : point.sites)
        speedups.push_back(outcome.speedup(found.objective));
    }
  }
  if (displacing.empty()) return;
  const double gain = geometric_mean(speedups);
  found.notes.push_back(fmt::format(
      "the library's {} can be turned off only for all calls of {}; the best rules are {:.2f} "
      "times as fast, so {}",
      displacing.front()->sites.front().usual.ran, name_of(collective, collective_names), gain,
      gain > 1 ? "they replace it" : "it stays"));
  if (gain > 1) return;
  for (Verdict::Point* point : displacing) {
    point->winner = usual_choice;
    point->displaces_usual = false;
    for (Outcome& outcome : point->sites) outcome.tuned = outcome.usual;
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
              const SearchOptions& options, int jobs, const OnProgress& on_progress) {
  const std::vector<Series> all = series_of(cases);
  const auto work = [&](std::size_t index) {
    return nlohmann::json(judge(all[index], dialect, options)).dump();
  };
  const std::vector<Reply> replies = replies_to(all.size(), jobs, work, on_progress);

  Search found{options.objective};
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Reply& reply = replies[index];
    const Series& series = all[index];
    if (reply.succeeded) {
      found.tuned.push_back({series, nlohmann::json::parse(reply.text).get<Verdict>()});
    } else {
      found.failures.push_back(fmt::format("{} on {} ranks was not tuned: {}",
                                           name_of(series.collective(), collective_names),
                                           series.ranks(), reply.text));
    }
  }
  flag_rank_cliffs(found);
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    weigh_displacement(found, static_cast<Collective>(collective));
  }
  return found;
}

}  // namespace shmsim
