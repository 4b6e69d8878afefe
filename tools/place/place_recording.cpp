// The command `place` on a recording.
#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/tools/place/place.hpp"
#include "shmsim/tools/replay/tables.hpp"

namespace shmsim {
namespace {

constexpr double microseconds_per_second = 1e6;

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

  JobView view(const std::string& placement, std::string title) const override {
    const ResolvedCase resolved = placed(placement);
    return job_view_of(recorded_, resolved, predict(recorded_, resolved, {options_.speed, true}),
                       std::move(title));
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
                        Format format) {
  std::vector<ResolvedCase> cases;
  Grid grid{{"total_s", "speedup", "found_by"}};
  for (const PlacementCandidate& candidate : found.candidates) {
    cases.push_back(application.placed(candidate.placement));
    grid.rows.push_back(
        {seconds_cell(candidate.measurement.max_us / microseconds_per_second, format),
         with_decimals(found.speedup(candidate, Objective::max), 4), candidate.origin});
  }
  return side_by_side(std::move(grid), identities_of(cases, format != Format::table));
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
  search.spread_evenly = true;  // A recording does not show memory traffic.

  const auto application =
      std::make_shared<RecordedApplication>(std::move(recorded), cases.front(), options);
  const PlacementResults found = search_placements(*application, search, scenario.controls());
  const ResolvedCase best = application->placed(found.best().placement);
  const std::string heading = heading_of(application->recorded(), {best}, options);
  const std::string advice =
      "The recording does not show how much memory bandwidth its computation needs, so only\n"
      "layouts that spread the ranks evenly over NUMA nodes and L3s were tried.\n\n" +
      recommend(*application, found.best().placement, "", rankfile, report);
  for (const std::string& start : found.refused_starts) {
    if (has_starts) report.notes.push_back(note_on_refused(start, search));
  }

  const Format format = scenario.controls().format;
  Grid rows = grid_of_candidates(*application, found, format);
  if (format == Format::table) {
    report.output = fmt::format("{}\n{}\n{}", heading, format_grid(rows, format), advice);
  } else {
    report.output = format_grid({rows.header, {rows.rows[found.winner]}}, format);
    report.summary = advice;
  }
  report.page = [application, found, heading] {
    return Page{heading, grid_of_candidates(*application, found, Format::json),
                application->views_of_best_and_default(found.best().placement)};
  };
  return report;
}

}  // namespace shmsim
