// The command `place` on a recording.
#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/tools/place/place.hpp"
#include "shmsim/tools/replay/tables.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

constexpr double microseconds_per_second = 1e6;
constexpr std::string_view why_spread =
    "The recording does not show how much memory bandwidth its computation needs, so only\n"
    "layouts that spread the ranks evenly over NUMA nodes and L3s were tried.\n\n";

class RecordedApplication final : public Application {
 public:
  RecordedApplication(Recording recorded, ResolvedCase resolved, const ReplayOptions& options)
      : Application(std::move(resolved)), recorded_(std::move(recorded)), options_(options) {}

  const Recording& recorded() const { return recorded_; }

  // A run ends when its last rank does, so every objective gets the total time.
  Measurement measure(const std::string& placement, Precision /*precision*/) const override {
    const double total_us =
        predict(recorded_, placed(placement), options_).total_s * microseconds_per_second;
    return {total_us, total_us, total_us};
  }

  TrafficMatrix traffic() const override { return recorded_.traffic; }

  Prediction explain(const std::string& placement) const {
    return predict(recorded_, placed(placement), with_explanation(options_));
  }

  /// The total time of each candidate in seconds. Its range does not depend on the placement, so
  /// `resolved` may have any.
  std::vector<RangedTime> totals(const PlacementResults& found,
                                 const ResolvedCase& resolved) const {
    const double compute_s = in_seconds(recorded_.computing) / options_.speed +
                             (options_.keeps_pauses ? in_seconds(recorded_.paused) : 0);
    std::vector<RangedTime> times;
    times.reserve(found.candidates.size());
    for (const PlacementCandidate& candidate : found.candidates) {
      const double total_s = candidate.measurement.max_us / microseconds_per_second;
      times.push_back({&resolved, total_s, range_of(resolved, total_s, compute_s)});
    }
    return times;
  }

 private:
  Recording recorded_;
  ReplayOptions options_;
};

/// The default number of tries. Each is a whole replay, and together they take about a minute of
/// CPU time.
int usual_tries(const Recording& recorded) {
  constexpr std::uint64_t calls_in_all = 30'000'000;
  return static_cast<int>(std::clamp<std::uint64_t>(calls_in_all / (recorded.calls + 1), 1, 256));
}

Grid grid_of_candidates(const Application& application, const PlacementResults& found,
                        const std::vector<RangedTime>& totals, Format format) {
  std::vector<ResolvedCase> cases;
  Grid grid{{"total_s", "speedup", "found_by"}};
  for (const PlacementCandidate& candidate : found.candidates) {
    cases.push_back(application.placed(candidate.placement));
    grid.rows.push_back(
        {seconds_cell(candidate.measurement.max_us / microseconds_per_second, format),
         with_decimals(found.speedup(candidate, Objective::max), 4), candidate.origin});
  }
  grid = side_by_side(std::move(grid), identities_of(cases, format != Format::table));
  return side_by_side(std::move(grid), ranges_of(totals, format));
}

/// The candidate that stands for the application as it runs today: the first placement that the
/// user gave, or else the first that was tried.
std::size_t baseline_of(const Application& application, const PlacementResults& found,
                        const std::string& start) {
  const Bindings wanted = application.bindings(start);
  const auto same = std::ranges::find_if(found.candidates, [&](const PlacementCandidate& one) {
    return application.bindings(one.placement) == wanted;
  });
  return same == found.candidates.end() ? 0 : same - found.candidates.begin();
}

std::string before_and_after(const PlacementResults& found, const std::vector<RangedTime>& totals,
                             std::size_t baseline) {
  const auto with_range = [](const RangedTime& total) {
    return fmt::format("{} s ({} to {})", short_number(total.time), short_number(total.range.low),
                       short_number(total.range.high));
  };
  return fmt::format("Predicted total: {} with --placement {}, and {} with the best\n",
                     with_range(totals[baseline]), shell_word(found.candidates[baseline].placement),
                     with_range(totals[found.winner]));
}

/// Only the best placement and the first one are replayed again, to get their calls and loads.
Page recording_page(const RecordedApplication& application, const PlacementResults& found,
                    std::string heading, std::string gain) {
  const ResolvedCase best = application.placed(found.best().placement);
  const std::vector<RangedTime> totals = application.totals(found, best);
  Page page = replay_page(application.recorded(), std::move(heading),
                          grid_of_candidates(application, found, totals, Format::json), totals);
  for (std::size_t index = 0; index < found.candidates.size(); ++index) {
    const std::string& placement = found.candidates[index].placement;
    const ResolvedCase resolved = application.placed(placement);
    page.views.push_back(index == 0 || index == found.winner
                             ? job_view_of(resolved, application.explain(placement))
                             : JobView{resolved.machine, resolved.placement});
  }
  page.answer = {placement_gain({found.speedup(found.best(), Objective::max)},
                                found.candidates.front().placement),
                 std::move(gain)};
  page.opening_row = found.winner;
  return page;
}

void check_core_for_each_thread(const Recording& recorded, const std::string& placement) {
  const std::vector<int> threads = threads_of(recorded);
  const std::vector<int> cores = cores_per_rank(placement, recorded.ranks());
  for (int rank = 0; rank < recorded.ranks(); ++rank) {
    if (cores[rank] >= threads[rank]) continue;
    throw InputError("--placement: {} gives rank {} fewer cores than its {} threads", placement,
                     rank, threads[rank]);
  }
}

}  // namespace

Report place_recording(Recording recorded, Scenario scenario, const Registry& registry,
                       const ReplayOptions& options, PlaceOptions search,
                       const std::string& rankfile) {
  Report report{.notes = recorded.notes()};
  const bool has_starts = scenario.given("placement");
  adapt_to(scenario, recorded);
  search.starts = scenario.items("placement");
  for (const std::string& start : search.starts) check_core_for_each_thread(recorded, start);
  std::vector<ResolvedCase> cases = replay_cases(scenario, registry, report.notes);
  narrow_to_searches(cases, search);
  if (cases.size() > 1) {
    throw InputError("a recording is placed for one machine, library and value of each setting");
  }
  if (search.tries == 0) search.tries = usual_tries(recorded);
  const bool knows_traffic = options.traffic.gbps || recorded.has_memory_traffic();
  search.spreading = knows_traffic ? Spreading::tried : Spreading::required;

  const auto application =
      std::make_shared<RecordedApplication>(std::move(recorded), cases.front(), options);
  const PlacementResults found = search_placements(*application, search, scenario.controls());
  const ResolvedCase best = application->placed(found.best().placement);
  const std::string heading = heading_of(application->recorded(), {best}, options);
  const std::vector<RangedTime> totals = application->totals(found, best);
  const std::string gain =
      std::string(knows_traffic ? "" : why_spread) +
      before_and_after(found, totals, baseline_of(*application, found, search.starts.front()));
  const std::string advice =
      gain + recommend(*application, found.best().placement, "", rankfile, report);

  const Format format = scenario.controls().format;
  Grid rows = grid_of_candidates(*application, found, totals, format);
  if (format == Format::table) {
    report.output = fmt::format("{}\n{}\n{}\n{}", heading, format_grid(rows, format), advice,
                                range_lines(totals, replay_range));
  } else {
    report.output = format_grid({rows.header, {rows.rows[found.winner]}}, format);
    report.summary = advice;
    std::ranges::move(range_notes(totals, replay_range), std::back_inserter(report.notes));
  }
  for (const std::string& start : found.refused_starts) {
    if (has_starts) report.notes.push_back(note_on_refused(start, search));
  }
  report.page = [application, found, heading, gain] {
    return recording_page(*application, found, heading, gain);
  };
  return report;
}

}  // namespace shmsim
