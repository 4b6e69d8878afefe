#include "shmsim/tools/place/place_recording.hpp"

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

  Portrait portray(const std::string& placement, std::string title) const override {
    const ResolvedCase resolved = placed(placement);
    return portrait_of(recorded_, resolved, predict(recorded_, resolved, {options_.speed, true}),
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

Grid standings_of(const Application& application, const Standings& standings, Format format) {
  std::vector<ResolvedCase> cases;
  Grid grid{{"total_s", "speedup", "found_by"}};
  for (const Contender& contender : standings.contenders) {
    cases.push_back(application.placed(contender.placement));
    grid.rows.push_back(
        {seconds_cell(contender.measurement.max_us / microseconds_per_second, format),
         with_decimals(standings.speedup(contender, Objective::max), 4), contender.origin});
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
  aim_at(scenario, recorded);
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
  const Standings standings = search_placements(*application, search, scenario.controls());
  const ResolvedCase best = application->placed(standings.best().placement);
  const std::string heading = heading_of(application->recorded(), {best}, options);
  const std::string advice =
      "The recording does not show how much memory bandwidth its computation needs, so only\n"
      "layouts that spread the ranks evenly over NUMA nodes and L3s were tried.\n\n" +
      recommend(*application, standings.best().placement, "", rankfile, report);
  for (const std::string& start : standings.refused_starts) {
    if (has_starts) report.notes.push_back(note_on_refused(start, search));
  }

  const Format format = scenario.controls().format;
  Grid rows = standings_of(*application, standings, format);
  if (format == Format::table) {
    report.output = fmt::format("{}\n{}\n{}", heading, format_grid(rows, format), advice);
  } else {
    report.output = format_grid({rows.header, {rows.rows[standings.winner]}}, format);
    report.summary = advice;
  }
  report.page = [application, standings, heading] {
    return Page{heading, standings_of(*application, standings, Format::json),
                application->portray_against_default(standings.best().placement)};
  };
  return report;
}

}  // namespace shmsim
