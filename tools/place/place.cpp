#include "shmsim/tools/place/place.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/models/machine/rankfile.hpp"
#include "shmsim/tools/place/exchange.hpp"
#include "shmsim/tools/place/launchers.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

using Applications = std::vector<std::shared_ptr<const Application>>;

/// The rows of the report, one for each candidate placement.
struct Rows {
  void add(const Application& application, const PlacementResults& found,
           const PlacementCandidate& candidate) {
    results.push_back({application.placed(candidate.placement), candidate.measurement});
    added.rows.push_back({with_decimals(found.speedup(candidate, objective), 3), candidate.origin});
  }

  Objective objective;
  std::vector<Result> results;
  Grid added{{"speedup", "found_by"}};
};

std::string format_rows(const Rows& rows, const std::vector<std::string>& labels) {
  const bool labelled = !labels.front().empty();
  Grid grid{
      {"found_by", "latency_us", "max_us", "speedup", "ran", "placement", "low_us", "high_us"}};
  if (labelled) grid.header.insert(grid.header.begin(), "case");
  for (std::size_t row = 0; row < rows.results.size(); ++row) {
    const auto& [resolved, measurement, failure] = rows.results[row];
    const std::vector<GridValue>& added = rows.added.rows[row];
    const auto [low_us, high_us] = range_of(resolved, measurement->latency_us);
    grid.rows.push_back({added[1], Figure{short_number(measurement->latency_us)},
                         Figure{short_number(measurement->max_us)},
                         Figure{fmt::format("{:.2f}", std::get<double>(added[0]))},
                         measurement->ran, resolved.asked.placement.text,
                         Figure{short_number(low_us)}, Figure{short_number(high_us)}});
    if (labelled) grid.rows.back().insert(grid.rows.back().begin(), labels[row]);
  }
  return format_grid(grid, Format::table);
}

bool share_machine_and_ranks(const Applications& applications) {
  std::set<std::pair<std::string, int>> jobs;
  for (const auto& application : applications) {
    const Case asked = application->placed("core").asked;
    jobs.emplace(asked.machine.text, asked.ranks);
  }
  return jobs.size() == 1;
}

/// Returns the placement with the best geometric mean over all applications. The candidates are the
/// standard policies and each application's winner.
std::string best_for_all(const Applications& applications, const std::vector<PlacementResults>& all,
                         Objective objective, int workers) {
  if (all.size() == 1) return all.front().best().placement;
  std::vector<std::string> finalists;
  for (const PlacementResults& found : all) {
    for (const PlacementCandidate& candidate : found.candidates) {
      const bool qualifies = candidate.origin == "policy" || &candidate == &found.best();
      if (qualifies && std::ranges::count(finalists, candidate.placement) == 0) {
        finalists.push_back(candidate.placement);
      }
    }
  }
  std::vector<std::vector<double>> times(finalists.size());
  for (const auto& application : applications) {
    const auto measured =
        measure_all(*application, finalists, Application::Precision::exact, workers);
    // A call that takes no time would make every mean 0.
    if (time_of(measured.front(), objective) == 0) continue;
    for (std::size_t index = 0; index < finalists.size(); ++index) {
      times[index].push_back(time_of(measured[index], objective));
    }
  }
  if (times.front().empty()) return finalists.front();
  return finalists[std::ranges::min_element(times, {}, geometric_mean) - times.begin()];
}

bool is_rankfile_without_pe(const std::string& placement) {
  // A placement that has a `:pe=` of its own is given no other.
  return placement.starts_with("file:") &&
         with_cores_per_rank(placement, std::array{2}) != placement;
}

void adapt_to(Scenario& scenario, const MatrixExchange& exchange) {
  for (const std::string_view key : {"op", "algorithm", "bytes", "verify"}) {
    if (scenario.given(key)) throw InputError("--{} has no meaning beside --matrix", key);
  }
  const std::size_t ranks = exchange.ranks();
  if (scenario.given("ranks") &&
      !std::ranges::equal(scenario.values("ranks"), std::array{ranks}, {}, &InputValue::number)) {
    throw InputError("--ranks: the matrix has {} ranks", exchange.ranks());
  }
  scenario.set_numbers("ranks", {ranks});
  scenario.set_option("op", {"alltoall"});
  scenario.set_numbers("bytes", {exchange.largest_bytes()});
}

/// Has a row for each candidate of each case. `recommended` is the placement for all cases
/// together, or empty if each case keeps its own best one.
Page placements_page(const Applications& applications, std::vector<PlacementResults> all,
                     const std::string& recommended, Objective objective) {
  Rows rows{objective};
  std::vector<std::size_t> chosen_rows;
  std::vector<double> speedups;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Application& application = *applications[index];
    PlacementResults& found = all[index];
    const std::string chosen = recommended.empty() ? found.best().placement : recommended;
    // The search for one case may not have tried the winner of another.
    if (std::ranges::count(found.candidates, chosen, &PlacementCandidate::placement) == 0) {
      found.candidates.push_back(
          {"another case", chosen, application.measure(chosen, Application::Precision::exact)});
    }
    const auto at = std::ranges::find(found.candidates, chosen, &PlacementCandidate::placement);
    chosen_rows.push_back(rows.results.size() + (at - found.candidates.begin()));
    speedups.push_back(found.speedup(*at, objective));
    for (const PlacementCandidate& one : found.candidates) rows.add(application, found, one);
  }
  Page page = page_of(rows.results, grid_of(rows.results, rows.added), chosen_rows);
  page.answer.headline = placement_gain(speedups, all.front().candidates.front().placement);
  page.opening_row = chosen_rows[std::ranges::max_element(speedups) - speedups.begin()];
  page.objective_column = column_of(objective);
  return page;
}

/// Searches for each application. The report's product is the rankfile of the placement that is
/// best for all of them together.
Report place_applications(const Applications& applications, const PlaceOptions& options,
                          const Controls& controls, const std::string& rankfile,
                          const OnProgress& on_progress) {
  const bool one_job = share_machine_and_ranks(applications);
  if (!rankfile.empty() && !one_job) {
    throw InputError("--output: a rankfile is for one machine and one number of ranks");
  }
  std::vector<PlacementResults> all;
  Rows winners{options.objective};
  Rows candidates{options.objective};
  if (on_progress) on_progress(0, applications.size());
  for (const auto& application : applications) {
    const PlacementResults& found =
        all.emplace_back(search_placements(*application, options, controls));
    winners.add(*application, found, found.best());
    for (const PlacementCandidate& candidate : found.candidates)
      candidates.add(*application, found, candidate);
    if (on_progress) on_progress(all.size(), applications.size());
  }

  Report report = report_of(winners.results, winners.added, controls.format);
  for (const std::string& start : all.front().refused_starts) {
    report.notes.push_back(note_on_refused(start, options));
  }
  std::string advice;
  std::string best;
  if (one_job) {
    best = best_for_all(applications, all, options.objective, controls.workers);
    advice = recommend(*applications.front(), best, all.size() > 1 ? " for all cases together" : "",
                       rankfile, report);
  }
  const Rows& listed = all.size() == 1 ? candidates : winners;
  const auto [heading, labels, footer] = captions_of(listed.results, /*omitted=*/"placement");
  if (controls.format == Format::table) {
    report.output =
        fmt::format("{}\n{}\n{}\n{}", heading, format_rows(listed, labels), advice, footer);
  } else {
    report.summary = advice;
  }

  report.page = [applications, all, best, objective = options.objective] {
    return placements_page(applications, all, best, objective);
  };
  return report;
}

}  // namespace

std::string recommend(const Application& application, const std::string& placement,
                      std::string_view scope, const std::string& rankfile, Report& report) {
  const Bindings bindings = application.bindings(placement);
  report.product = format_rankfile(application.machine().topology(), bindings);
  report.deployment =
      deployment_of(application.machine(), bindings, rankfile.empty() ? "rankfile" : rankfile);
  report.deployment.file_was_written = !rankfile.empty();
  report.deployment.instructions.push_back({"shmsim", "--placement " + shell_word(placement)});
  return fmt::format("Best{}: --placement {}\n{}", scope, shell_word(placement),
                     launcher_options(application.machine(), bindings, rankfile));
}

std::string placement_gain(const std::vector<double>& speedups, const std::string& baseline) {
  const auto [least, most] = std::ranges::minmax(speedups);
  if (least == 1 && most == 1) return "No placement that was tried beats " + baseline;
  std::string gain = fmt::format("Predicted speedup over the placement {}: {:.2f}", baseline,
                                 geometric_mean(speedups));
  if (speedups.size() == 1) return gain;
  return fmt::format("{} in the geometric mean of {} cases, from {:.2f} to {:.2f}", gain,
                     speedups.size(), least, most);
}

void narrow_to_searches(std::vector<ResolvedCase>& cases, const PlaceOptions& options) {
  std::erase_if(cases, [&](const ResolvedCase& one) {
    return one.asked.placement.text != options.starts.front();
  });
  if (cases.size() > max_placed_cases) {
    throw InputError("the lists make {} cases, and place takes at most {}", cases.size(),
                     max_placed_cases);
  }
  for (const ResolvedCase& resolved : cases) {
    if (resolved.asked.nodes > 1) throw InputError("--nodes: place maps ranks within one node");
    if (resolved.asked.ranks > max_placed_ranks) {
      throw InputError("--ranks: place takes at most {}", max_placed_ranks);
    }
    const int ranks = resolved.asked.ranks;
    const std::vector<int> cores = cores_per_rank(options.starts.front(), ranks);
    for (const std::string& start : options.starts) {
      if (cores_per_rank(start, ranks) == cores) continue;
      throw InputError("--placement: {} and {} differ in pe, and a search keeps to one",
                       options.starts.front(), start);
    }
    // Throws if the ranks do not fit on whole cores, which the search needs. A starting placement
    // may fit only because it uses SMT threads.
    bind_ranks(resolved.machine->topology(), with_cores_per_rank("core", cores), ranks);
  }
}

Report place_scenario(Scenario scenario, const Registry& registry,
                      const std::optional<TrafficMatrix>& matrix, PlaceOptions options,
                      const std::string& rankfile, const OnProgress& on_progress) {
  std::shared_ptr<const MatrixExchange> exchange;
  if (matrix) {
    exchange = blaming("--matrix", [&] { return std::make_shared<const MatrixExchange>(*matrix); });
    adapt_to(scenario, *exchange);
  }
  Resolver resolver(registry, Backend::simulated);
  std::vector<ResolvedCase> cases = resolver.resolve(scenario);
  options.starts = scenario.items("placement");
  narrow_to_searches(cases, options);

  Applications applications;
  for (ResolvedCase& resolved : cases) {
    if (exchange) {
      resolved.asked.benchmark.algorithm = exchange->choice();
      resolved.asked.algorithm.text = exchange->choice().text();
    }
    applications.push_back(std::make_shared<BenchmarkApplication>(std::move(resolved)));
  }
  Report report =
      place_applications(applications, options, scenario.controls(), rankfile, on_progress);
  report.notes.insert(report.notes.begin(), resolver.notes().begin(), resolver.notes().end());
  for (const std::string& start : options.starts) {
    if (!is_rankfile_without_pe(start)) continue;
    report.notes.push_back(fmt::format(
        "each rank is placed on one core, whatever its slot in {0}; {0}:pe=N gives it N", start));
  }
  if (exchange && exchange->divisor() > 1) {
    report.notes.push_back(
        fmt::format("the matrix was divided by {:.4g}, so that its longest message is 1 MiB",
                    exchange->divisor()));
  }
  // The page's cases point into the exchange, so the page must keep it alive.
  report.page = [exchange, page = report.page] { return page(); };
  return report;
}

}  // namespace shmsim
