#include "shmsim/tools/tune/digest.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

constexpr std::size_t most_rows_listed = 40;
constexpr std::size_t most_flags_listed = 5;
constexpr std::array<std::string_view, 3> flag_headings{"Cliffs in size", "Cliffs in ranks",
                                                        "Collectives that lose to their parts"};

/// The rows of the report. `results` and `outcomes` are parallel vectors.
struct Rows {
  explicit Rows(const Search& found) : objective(found.objective) {
    for (const auto& [series, verdict] : found.tuned) {
      for (std::size_t site = 0; site < series.sites.size(); ++site) {
        for (std::size_t size = 0; size < series.sizes.size(); ++size) {
          const Verdict::Point& point = verdict.points[size];
          outcomes.push_back(&point.sites[site]);
          results.push_back(
              {series.case_of(site, point.winner, series.sizes[size]), point.sites[site].tuned});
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
    for (const Outcome* outcome : outcomes) {
      std::vector<std::string> flags(outcome->flags.size());
      std::ranges::transform(outcome->flags, flags.begin(), &Flag::text);
      grid.rows.push_back({outcome->usual.ran, with_decimals(time_of(outcome->usual, objective), 6),
                           with_decimals(outcome->speedup(objective), 3),
                           fmt::to_string(fmt::join(flags, "; "))});
    }
    return grid;
  }

  Objective objective;
  std::vector<Result> results;
  std::vector<const Outcome*> outcomes;
  Captions captions;
};

std::string list_rows(const Rows& rows) {
  Grid grid{{"case", "default", "default_us", "best", "best_us", "speedup"}};
  for (std::size_t row = 0; row < rows.results.size(); ++row) {
    const Outcome& outcome = *rows.outcomes[row];
    grid.rows.push_back(
        {rows.captions.labels[row].empty() ? "this case" : rows.captions.labels[row],
         outcome.usual.ran, Figure{short_number(time_of(outcome.usual, rows.objective))},
         rows.results[row].resolved.asked.algorithm.text,
         Figure{short_number(time_of(outcome.tuned, rows.objective))},
         Figure{fmt::format("{:.2f}", outcome.speedup(rows.objective))}});
  }
  return format_grid(grid, Format::table);
}

/// Lists the winners by size, in the syntax of a rule in a shmsim profile.
std::string winners_of(const Verdict& verdict) {
  std::string text = verdict.points.front().winner;
  for (auto point = verdict.points.begin() + 1; point != verdict.points.end(); ++point) {
    if (point->winner == point[-1].winner) continue;
    text += fmt::format(", {} {}", format_size(point->from_bytes), point->winner);
  }
  return text;
}

std::string list_series(const Search& found) {
  Grid grid{{"op", "ranks", "speedup", "best, each from its size on"}};
  for (const TunedSeries& one : found.tuned) {
    grid.rows.push_back({std::string(name_of(one.series.collective(), collective_names)),
                         std::int64_t{one.series.ranks()},
                         Figure{fmt::format("{:.2f}", geometric_mean(found.speedups(one)))},
                         winners_of(one.verdict)});
  }
  return format_grid(grid, Format::table);
}

std::string gains(const Rows& rows, const Search& found) {
  std::vector<double> speedups;
  speedups.reserve(rows.outcomes.size());
  for (const Outcome* outcome : rows.outcomes) speedups.push_back(outcome->speedup(rows.objective));
  const auto [least, most] = std::ranges::minmax_element(speedups);
  std::size_t simulations = 0;
  for (const TunedSeries& one : found.tuned) simulations += one.verdict.simulations;
  const std::string& where = rows.captions.labels[most - speedups.begin()];
  return fmt::format(
      "Predicted speedup over the default: {:.2f} in the geometric mean, from {:.2f} to {:.2f}{}\n"
      "{} took {} simulations.\n",
      geometric_mean(speedups), *least, *most, where.empty() ? "" : " (" + where + ")",
      counted(speedups.size(), "case"), simulations);
}

/// Describes the further speedup that an assumption would allow in the collectives that it affects.
/// Empty if it affects none.
std::string forgone_by(Assumption assumption, const Rows& rows) {
  std::vector<double> speedups;
  std::vector<std::string_view> ops;
  double most = 1;
  for (std::size_t row = 0; row < rows.outcomes.size(); ++row) {
    const auto forgone = rows.outcomes[row]->forgone.find(assumption);
    if (forgone == rows.outcomes[row]->forgone.end()) continue;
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

std::string list_forgone(const Rows& rows) {
  std::string lines;
  for (std::size_t assumption = 0; assumption < assumption_names.size(); ++assumption) {
    lines += forgone_by(static_cast<Assumption>(assumption), rows);
  }
  if (lines.empty()) return {};
  return "\nEstimated further speedup by rules that are right only for some programs:\n" + lines;
}

/// Lists the flags of one kind, worst first. If there are too many, it lists only the worst of each
/// operation, since one cause tends to flag many neighbouring cases.
std::string list_flags(const Rows& rows, Flag::Kind kind) {
  std::multimap<double, std::pair<std::size_t, const Flag*>, std::greater<>> by_factor;
  for (std::size_t row = 0; row < rows.outcomes.size(); ++row) {
    for (const Flag& flag : rows.outcomes[row]->flags) {
      if (flag.kind == kind) by_factor.insert({flag.factor, {row, &flag}});
    }
  }
  std::vector<std::string> lines;
  std::set<const Op*> seen;
  for (const auto& [factor, flagged] : by_factor) {
    const auto [row, flag] = flagged;
    const bool is_first = seen.insert(rows.results[row].resolved.asked.benchmark.op).second;
    if (lines.size() == most_flags_listed) break;
    if (!is_first && by_factor.size() > most_flags_listed) continue;
    const std::string& label = rows.captions.labels[row];
    lines.push_back(fmt::format("  {}{}\n", label.empty() ? "" : label + ": ", flag->text));
  }
  if (lines.empty()) return {};
  const std::string rest =
      fmt::format(" (the worst of {}; CSV and JSON have all)", by_factor.size());
  return fmt::format("\n{}, by default{}:\n{}", name_of(kind, flag_headings),
                     lines.size() < by_factor.size() ? rest : "", fmt::join(lines, ""));
}

}  // namespace

Report report_of(const Search& found, Format format) {
  const Rows rows(found);
  std::string findings = gains(rows, found) + list_forgone(rows);
  for (std::size_t kind = 0; kind < flag_headings.size(); ++kind) {
    findings += list_flags(rows, static_cast<Flag::Kind>(kind));
  }

  Report report = report_of(rows.results, rows.added(), format);
  report.page = [page = report.page,
                 heading = rows.captions.heading + findings + rows.captions.footer] {
    Page whole = page();
    whole.heading = heading;
    return whole;
  };
  if (format == Format::table) {
    const bool few = rows.results.size() <= most_rows_listed;
    report.output =
        fmt::format("{}\n{}\n{}\n{}", rows.captions.heading,
                    few ? list_rows(rows) : list_series(found), findings, rows.captions.footer);
  } else {
    report.summary = findings;
  }
  report.notes.insert(report.notes.end(), found.notes.begin(), found.notes.end());
  return report;
}

}  // namespace shmsim
