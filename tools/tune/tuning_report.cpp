#include "shmsim/tools/tune/tuning_report.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/report/range_notes.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

constexpr std::size_t most_rows_listed = 40;
constexpr std::size_t most_anomalies_listed = 5;
constexpr std::array<std::string_view, 3> anomaly_headings{"Cliffs in size", "Cliffs in ranks",
                                                           "Collectives that lose to their parts"};

/// The rows of the report. `results` and `config_results` are parallel vectors.
struct ReportRows {
  explicit ReportRows(const TuningResult& found)
      : objective(found.objective), is_confirmed(!found.real_library.empty()) {
    for (const auto& [series, result] : found.tuned) {
      for (std::size_t config = 0; config < series.configs.size(); ++config) {
        for (std::size_t size = 0; size < series.sizes.size(); ++size) {
          const SeriesResult::Point& point = result.points[size];
          config_results.push_back(&point.configs[config]);
          results.push_back({series.case_of(config, point.winner, series.sizes[size]),
                             point.configs[config].tuned});
        }
      }
    }
    std::vector<Result> cases = results;
    for (Result& result : cases) result.resolved.asked.algorithm.text.clear();
    captions = captions_of(cases);
  }

  /// The columns that `tune` appends to the usual ones.
  Grid added() const {
    Grid grid{{"default", "default_us", "speedup", "flags"}};
    for (const ConfigResult* config_result : config_results) {
      std::vector<std::string> anomalies(config_result->anomalies.size());
      std::ranges::transform(config_result->anomalies, anomalies.begin(), &Anomaly::text);
      grid.rows.push_back({config_result->usual.ran,
                           with_decimals(time_of(config_result->usual, objective), 6),
                           with_decimals(config_result->speedup(objective), 3),
                           fmt::to_string(fmt::join(anomalies, "; "))});
    }
    return side_by_side(grid, measured());
  }

  /// The real library's times, in the rows for which it confirmed a rule. Without one, it has no
  /// columns.
  Grid measured() const {
    Grid grid{.rows = std::vector<std::vector<GridValue>>(config_results.size())};
    if (!is_confirmed) return grid;
    grid.header = {"measured_default_us", "measured_us", "measured_speedup"};
    for (std::size_t row = 0; row < config_results.size(); ++row) {
      const double usual_us = config_results[row]->measured_usual_us;
      const double tuned_us = config_results[row]->measured_tuned_us;
      grid.rows[row].resize(grid.header.size());
      if (tuned_us == 0) continue;
      grid.rows[row] = {Figure{short_number(usual_us)}, Figure{short_number(tuned_us)},
                        Figure{fmt::format("{:.2f}", usual_us / tuned_us)}};
    }
    return grid;
  }

  Objective objective;
  bool is_confirmed;
  std::vector<Result> results;
  std::vector<const ConfigResult*> config_results;
  Captions captions;
};

std::string list_rows(const ReportRows& rows) {
  Grid grid{{"case", "default", "default_us", "best", "best_us", "speedup", "low_us", "high_us"}};
  for (std::size_t row = 0; row < rows.results.size(); ++row) {
    const ConfigResult& config_result = *rows.config_results[row];
    const double best_us = time_of(config_result.tuned, rows.objective);
    const auto [low_us, high_us] = range_of(rows.results[row].resolved, best_us);
    grid.rows.push_back(
        {rows.captions.labels[row].empty() ? "this case" : rows.captions.labels[row],
         config_result.usual.ran,
         Figure{short_number(time_of(config_result.usual, rows.objective))},
         rows.results[row].resolved.asked.algorithm.text, Figure{short_number(best_us)},
         Figure{fmt::format("{:.2f}", config_result.speedup(rows.objective))},
         Figure{short_number(low_us)}, Figure{short_number(high_us)}});
  }
  return format_grid(side_by_side(grid, rows.measured()), Format::table);
}

/// Lists the winners by size, in the syntax of a rule in a shmsim profile.
std::string winners_of(const SeriesResult& result) {
  std::string text = result.points.front().winner;
  for (auto point = result.points.begin() + 1; point != result.points.end(); ++point) {
    if (point->winner == point[-1].winner) continue;
    text += fmt::format(", {} {}", format_size(point->from_bytes), point->winner);
  }
  return text;
}

std::string list_series(const TuningResult& found) {
  Grid grid{{"op", "ranks", "speedup", "best, each from its size on"}};
  for (const TunedSeries& one : found.tuned) {
    grid.rows.push_back({std::string(name_of(one.series.collective(), collective_names)),
                         std::int64_t{one.series.ranks()},
                         Figure{fmt::format("{:.2f}", geometric_mean(found.speedups(one)))},
                         winners_of(one.result)});
  }
  return format_grid(grid, Format::table);
}

std::string gains(const ReportRows& rows, const TuningResult& found) {
  std::vector<double> speedups;
  speedups.reserve(rows.config_results.size());
  for (const ConfigResult* config_result : rows.config_results)
    speedups.push_back(config_result->speedup(rows.objective));
  const auto [least, most] = std::ranges::minmax_element(speedups);
  std::size_t simulations = 0;
  for (const TunedSeries& one : found.tuned) simulations += one.result.simulations;
  const std::string& where = rows.captions.labels[most - speedups.begin()];
  return fmt::format(
      "Predicted speedup over the default: {:.2f} in the geometric mean, from {:.2f} to {:.2f}{}\n"
      "{} took {} simulations.\n",
      geometric_mean(speedups), *least, *most, where.empty() ? "" : " (" + where + ")",
      counted(speedups.size(), "case"), simulations);
}

std::string measured_gains(const ReportRows& rows, const TuningResult& found) {
  if (!rows.is_confirmed) return {};
  std::vector<double> measured;
  std::vector<double> predicted;
  for (const ConfigResult* config_result : rows.config_results) {
    if (config_result->measured_tuned_us == 0) continue;
    measured.push_back(config_result->measured_usual_us / config_result->measured_tuned_us);
    predicted.push_back(config_result->speedup(rows.objective));
  }
  std::size_t choices = 0;
  for (const TunedSeries& one : found.tuned) {
    for (const SeriesResult::Point& point : one.result.points)
      choices += point.choices * point.configs.size();
  }
  const std::string effort = fmt::format(
      "It timed {} of the {} choices that there are for these cases, and so saved {} real runs in "
      "each round.\n",
      found.choices_timed, choices, choices - std::min(choices, found.choices_timed));
  if (measured.empty())
    return fmt::format(
        "In {}, no choice beat the default in all its trials, so there are no rules.\n{}",
        found.real_library, effort);
  const auto [least, most] = std::ranges::minmax(measured);
  return fmt::format(
      "{} confirmed a rule for {} of {}. Measured speedup there: {:.2f} in the geometric mean, "
      "from {:.2f} to {:.2f}; predicted: {:.2f}.\n{}",
      found.real_library, measured.size(), counted(rows.config_results.size(), "case"),
      geometric_mean(measured), least, most, geometric_mean(predicted), effort);
}

/// Describes the further speedup that an assumption would allow in the collectives that it affects.
/// Empty if it affects none.
std::string forgone_by(Assumption assumption, const ReportRows& rows) {
  std::vector<double> speedups;
  std::vector<std::string_view> ops;
  double most = 1;
  for (std::size_t row = 0; row < rows.config_results.size(); ++row) {
    const auto forgone = rows.config_results[row]->forgone.find(assumption);
    if (forgone == rows.config_results[row]->forgone.end()) continue;
    speedups.push_back(forgone->second);
    most = std::max(most, forgone->second);
    const std::string_view op = rows.results[row].resolved.asked.benchmark.op->name();
    if (std::ranges::count(ops, op) == 0) ops.push_back(op);
  }
  if (speedups.empty()) return {};
  const std::string gain = most > 1 ? fmt::format("{:.2f} in the geometric mean and up to {:.2f}",
                                                  geometric_mean(speedups), most)
                                    : "none";
  return fmt::format("  --assume {}: {}, for {}\n    if {}\n",
                     name_of(assumption, assumption_names), gain, fmt::join(ops, ", "),
                     name_of(assumption, assumption_meanings));
}

std::string list_forgone(const ReportRows& rows) {
  std::string lines;
  for (std::size_t assumption = 0; assumption < assumption_names.size(); ++assumption) {
    lines += forgone_by(static_cast<Assumption>(assumption), rows);
  }
  if (lines.empty()) return {};
  return "\nEstimated further speedup by rules that are right only for some programs:\n" + lines;
}

/// Lists the anomalies of one kind, worst first. If there are too many, it lists only the worst of
/// each operation, since one cause tends to affect many neighbouring cases.
std::string list_anomalies(const ReportRows& rows, Anomaly::Kind kind) {
  std::multimap<double, std::pair<std::size_t, const Anomaly*>, std::greater<>> by_factor;
  for (std::size_t row = 0; row < rows.config_results.size(); ++row) {
    for (const Anomaly& anomaly : rows.config_results[row]->anomalies) {
      if (anomaly.kind == kind) by_factor.insert({anomaly.factor, {row, &anomaly}});
    }
  }
  std::vector<std::string> lines;
  std::set<const Op*> seen;
  for (const auto& [factor, entry] : by_factor) {
    const auto [row, anomaly] = entry;
    const bool is_first = seen.insert(rows.results[row].resolved.asked.benchmark.op).second;
    if (lines.size() == most_anomalies_listed) break;
    if (!is_first && by_factor.size() > most_anomalies_listed) continue;
    const std::string& label = rows.captions.labels[row];
    lines.push_back(fmt::format("  {}{}\n", label.empty() ? "" : label + ": ", anomaly->text));
  }
  if (lines.empty()) return {};
  const std::string rest =
      fmt::format(" (the worst of {}; CSV and JSON have all)", by_factor.size());
  return fmt::format("\n{}, by default{}:\n{}", name_of(kind, anomaly_headings),
                     lines.size() < by_factor.size() ? rest : "", fmt::join(lines, ""));
}

}  // namespace

Report report_of(const TuningResult& found, Format format) {
  const ReportRows rows(found);
  std::string findings = gains(rows, found) + measured_gains(rows, found) + list_forgone(rows);
  for (std::size_t kind = 0; kind < anomaly_headings.size(); ++kind) {
    findings += list_anomalies(rows, static_cast<Anomaly::Kind>(kind));
  }

  Report report = report_of(rows.results, rows.added(), format);
  const auto best = std::ranges::max_element(
      rows.config_results, {},
      [&](const ConfigResult* outcome) { return outcome->speedup(found.objective); });
  report.page = [results = rows.results, added = rows.added(), captions = rows.captions, findings,
                 best_row = static_cast<std::size_t>(best - rows.config_results.begin()),
                 objective = found.objective, effort = found.effort] {
    // The explanations must be of the very simulations that gave the rows their times.
    std::vector<Result> timed = results;
    for (Result& result : timed) result.resolved = timed_case(result.resolved, {effort});
    Page page = page_of(timed, grid_of(results, added), {best_row});
    page.heading = captions.heading;
    page.expected_error = captions.footer;
    const std::size_t first_line = findings.find('\n');
    page.answer = {findings.substr(0, first_line), findings.substr(first_line + 1)};
    page.opening_row = best_row;
    page.objective_column = column_of(objective);
    return page;
  };
  if (format == Format::table) {
    const bool few = rows.results.size() <= most_rows_listed;
    report.output = fmt::format(
        "{}\n{}\n{}\n{}", rows.captions.heading, few ? list_rows(rows) : list_series(found),
        findings,
        range_lines(ranged_times(rows.results), few ? "Range of best_us" : "Range of each time"));
  } else {
    report.summary = findings;
  }
  report.notes.insert(report.notes.end(), found.notes.begin(), found.notes.end());
  return report;
}

}  // namespace shmsim
