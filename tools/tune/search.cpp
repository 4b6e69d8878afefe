#include "shmsim/tools/tune/search.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/tune/anomalies.hpp"
#include "shmsim/tools/tune/winner_search.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Anomaly, kind, factor, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConfigResult, usual, tuned, anomalies, forgone,
                                   usual_back_to_back_us, tuned_back_to_back_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finalist, choice, predicted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeriesResult::Point, winner, from_bytes, displaces_usual,
                                   configs, finalists, choices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeriesResult, points, until_bytes, simulations)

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
    for (const auto& [bytes, configs] : by_size) series.sizes.push_back(bytes);
    if (key.first == Collective::barrier) series.sizes = {0};
  }
  return all;
}

void add(std::vector<Anomaly>& anomalies, std::optional<Anomaly> anomaly) {
  if (anomaly) anomalies.push_back(std::move(*anomaly));
}

ConfigResult config_result_of(SeriesTimer& timer, std::size_t config, const std::string& winner,
                              std::size_t smaller, std::size_t bytes,
                              const SearchOptions& options) {
  ConfigResult config_result{timer.measurement(config, default_choice, bytes),
                             timer.measurement(config, winner, bytes),
                             losses_to_parts(timer, config, bytes)};
  add(config_result.anomalies, byte_cliff(timer, config, smaller, bytes));
  if (options.times_back_to_back) {
    const TimingMode mode{options.effort, /*back_to_back=*/true};
    config_result.usual_back_to_back_us =
        timer.measurement(config, default_choice, bytes, mode).max_us;
    config_result.tuned_back_to_back_us = timer.measurement(config, winner, bytes, mode).max_us;
  }
  return config_result;
}

Candidates candidates_of(const Series& series, const RuleFormat& rule_format,
                         const SearchOptions& options) {
  std::vector<Choice> named = options.named;
  std::erase_if(named, [&](const Choice& choice) {
    return choice.algorithm->collective != series.collective();
  });
  return {series, rule_format, std::move(named), options.assumed};
}

/// Returns a winner for each size.
std::vector<std::string> winners_of(WinnerSearch& winner_search, const Series& series,
                                    const RuleFormat& rule_format, const SearchOptions& options) {
  const Collective collective = series.collective();
  const auto throughout = [&](const std::string& choice) {
    return std::vector(series.sizes.size(), choice);
  };
  if (options.forced.contains(collective)) return throughout(default_choice);
  return rule_format.tells_sizes_apart(collective) ? winner_search.winners()
                                                   : throughout(winner_search.winner_throughout());
}

/// Repeats the search under one more assumption, and records the further speedup. Most of the
/// simulations are already cached. No rule comes of this, so the winners are not confirmed at full
/// effort.
void add_forgone(SeriesResult& result, Assumption assumption, SeriesTimer& timer,
                 const RuleFormat& rule_format, SearchOptions options) {
  const Series& series = timer.series();
  options.assumed.insert(assumption);
  const Candidates candidates = candidates_of(series, rule_format, options);
  WinnerSearch winner_search(timer, candidates, Acceptance(timer, options.effort));
  const std::vector<std::string> winners = winners_of(winner_search, series, rule_format, options);
  for (std::size_t size = 0; size < series.sizes.size(); ++size) {
    SeriesResult::Point& point = result.points[size];
    const std::size_t bytes = series.sizes[size];
    for (std::size_t config = 0; config < series.configs.size(); ++config) {
      point.configs[config].forgone[assumption] =
          timer.time(config, point.winner, bytes) / timer.time(config, winners[size], bytes);
    }
  }
}

/// A rule that cannot tell sizes apart has to be the same at all of them.
void add_finalists(SeriesResult::Point& point, std::size_t bytes, bool by_size, SeriesTimer& timer,
                   const WinnerSearch& winner_search) {
  std::vector<std::string> choices =
      by_size ? winner_search.finalists(bytes, point.winner) : std::vector{point.winner};
  std::erase(choices, default_choice);
  for (const std::string& choice : choices) {
    Finalist& finalist = point.finalists.emplace_back(Finalist{choice});
    for (std::size_t config = 0; config < point.configs.size(); ++config) {
      finalist.predicted.push_back(timer.measurement(config, choice, bytes));
    }
  }
}

SeriesResult tune_series(const Series& series, const RuleFormat& rule_format,
                         const SearchOptions& options) {
  SeriesTimer timer(series, options.objective, options.effort);
  const Candidates candidates = candidates_of(series, rule_format, options);
  WinnerSearch winner_search(timer, candidates, Acceptance(timer, Effort::full));
  const bool by_size = rule_format.tells_sizes_apart(series.collective());
  const std::vector<std::string> winners = winners_of(winner_search, series, rule_format, options);

  SeriesResult result;
  std::size_t smaller = 0;
  for (const std::size_t bytes : series.sizes) {
    SeriesResult::Point point{winners[result.points.size()], bytes};
    if (result.points.empty()) {
      if (bytes <= tiny_bytes || !by_size) point.from_bytes = 0;
    } else if (const std::string& before = result.points.back().winner; before != point.winner) {
      point.from_bytes = winner_search.crossing(before, smaller, point.winner, bytes);
    }
    for (std::size_t config = 0; config < series.configs.size(); ++config) {
      point.configs.push_back(
          config_result_of(timer, config, point.winner, smaller, bytes, options));
    }
    point.displaces_usual =
        !rule_format.can_keep(selection_of(series.case_of(0, default_choice, bytes)).ran());
    if (options.confirm) {
      add_finalists(point, bytes, by_size, timer, winner_search);
      point.choices = candidates.count(bytes);
    }
    result.points.push_back(std::move(point));
    smaller = bytes;
  }
  const bool open_ended =
      smaller >= huge_bytes || !by_size || series.collective() == Collective::barrier;
  result.until_bytes = open_ended ? 0 : std::max(2 * smaller, smaller + 1);
  for (const Assumption assumption : candidates.useful_assumptions()) {
    add_forgone(result, assumption, timer, rule_format, options);
  }
  result.simulations = timer.simulations();
  return result;
}

void find_rank_cliffs(TuningResult& found) {
  for (std::size_t index = 1; index < found.tuned.size(); ++index) {
    const auto& [fewer, without] = found.tuned[index - 1];
    auto& [series, result] = found.tuned[index];
    if (fewer.collective() != series.collective() || fewer.ranks() != series.ranks() - 1 ||
        fewer.sizes != series.sizes) {
      continue;
    }
    for (std::size_t size = 0; size < series.sizes.size(); ++size) {
      for (std::size_t config = 0; config < series.configs.size(); ++config) {
        ConfigResult& config_result = result.points[size].configs[config];
        add(config_result.anomalies,
            rank_cliff(series.ranks(), time_of(config_result.usual, found.objective),
                       time_of(without.points[size].configs[config].usual, found.objective)));
      }
    }
  }
}

/// Decides about a default that can only be turned off for a whole collective. It is turned off if
/// rules beat it in every case. Such a default is at its best on the shortest calls, so those must
/// be among the cases.
void weigh_displacement(TuningResult& found, Collective collective, const SearchOptions& options) {
  std::vector<SeriesResult::Point*> displacing;
  bool has_shortest = true;
  for (auto& [series, result] : found.tuned) {
    if (series.collective() != collective) continue;
    has_shortest = has_shortest && (options.has_all_calls || series.sizes.front() <= tiny_bytes);
    for (SeriesResult::Point& point : result.points) {
      if (point.displaces_usual) displacing.push_back(&point);
    }
  }
  const auto beaten = std::ranges::count_if(
      displacing, [](const SeriesResult::Point* point) { return point->winner != default_choice; });
  const bool replaced = has_shortest && beaten == std::ssize(displacing);
  if (beaten > 0) {
    found.notes.push_back(fmt::format(
        "the library's {} can be turned off only for all calls of {}; rules beat it in {} of {} "
        "cases{}, so {}",
        displacing.front()->configs.front().usual.ran, name_of(collective, collective_names),
        beaten, displacing.size(), has_shortest ? "" : ", but short calls were not tuned",
        replaced ? "it is turned off, also where nothing was tuned" : "it stays"));
  }
  if (replaced) return;
  if (beaten > 0) found.contested.insert(collective);
  for (SeriesResult::Point* point : displacing) {
    point->winner = default_choice;
    point->displaces_usual = false;
    for (ConfigResult& config_result : point->configs) {
      config_result.tuned = config_result.usual;
      config_result.measured_usual_us = config_result.measured_tuned_us = 0;
      config_result.tuned_back_to_back_us = config_result.usual_back_to_back_us;
    }
  }
}

Bands bands_of(const TunedSeries& one) {
  Bands bands(1);
  const auto extend = [&](std::size_t from_bytes, const std::optional<Choice>& choice) {
    if (from_bytes == bands.back().from_bytes) bands.pop_back();
    if (bands.empty() || choice != bands.back().choice) bands.push_back({from_bytes, choice});
  };
  for (const SeriesResult::Point& point : one.result.points) {
    extend(point.from_bytes, one.series.case_of(0, point.winner, 0).asked.benchmark.algorithm);
    if (point.until_bytes > 0) extend(point.until_bytes, std::nullopt);
  }
  if (one.result.until_bytes > 0) extend(one.result.until_bytes, std::nullopt);
  return bands;
}

}  // namespace

std::vector<double> TuningResult::speedups(const TunedSeries& one) const {
  std::vector<double> all;
  for (const SeriesResult::Point& point : one.result.points) {
    for (const ConfigResult& config_result : point.configs)
      all.push_back(config_result.speedup(objective));
  }
  return all;
}

TuningTable TuningResult::table() const {
  TuningTable table;
  for (const TunedSeries& one : tuned) {
    Bands bands = bands_of(one);
    if (bands.size() == 1 && !bands.front().choice) continue;
    table.bands[one.series.collective()][one.series.ranks()] = std::move(bands);
    if (std::ranges::any_of(one.result.points, &SeriesResult::Point::displaces_usual)) {
      table.displacing.insert(one.series.collective());
    }
  }
  return table;
}

TuningResult search(const std::vector<ResolvedCase>& cases, const RuleFormat& rule_format,
                    const SearchOptions& options, int workers, const OnProgress& on_progress) {
  const std::vector<Series> all = series_of(cases);
  const auto work = [&](std::size_t index) {
    return tune_series(all[index], rule_format, options);
  };
  const auto replies = map_in_workers(all.size(), workers, work, on_progress);

  TuningResult found{options.objective, options.effort};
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
  find_rank_cliffs(found);
  if (options.confirm) options.confirm(found);
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    weigh_displacement(found, static_cast<Collective>(collective), options);
  }
  return found;
}

}  // namespace shmsim
