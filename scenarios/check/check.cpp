#include "shmsim/scenarios/check/check.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/time.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/check/subjects.hpp"
#include "shmsim/scenarios/shell.hpp"
#include "shmsim/scenarios/tasks.hpp"

namespace shmsim {
namespace {

/// Without `--schedules`, the cases share about so many.
constexpr int usual_schedules = 1024;
/// Of processor time. A loop that never reaches the transport can be found in no other way.
constexpr int most_seconds = 60;

/// What some schedules of one case came to.
struct Tally {
  std::uint64_t schedules = 0;  ///< The last of them has the fault, if any has.
  ScheduleResult findings;
};

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScheduleResult, calls, fault, description)

namespace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, schedules, findings)

Tally run_schedules(const ResolvedCase& resolved, const Draws& draws, std::uint64_t seed,
                    std::uint64_t count) {
  Tally tally;
  while (tally.schedules < count && tally.findings.fault.empty()) {
    const itimerval limit{.it_value = {.tv_sec = most_seconds}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
    const std::int64_t earlier_calls = tally.findings.calls;
    tally.findings = run_schedule(resolved, draws, seed + tally.schedules++);
    tally.findings.calls += earlier_calls;
  }
  return tally;
}

Tally tally_of(const Reply& reply, const ResolvedCase& resolved, std::uint64_t schedules) {
  if (reply.succeeded) return nlohmann::json::parse(reply.text).get<Tally>();
  const bool timed_out = reply.text.ends_with(strsignal(SIGVTALRM));
  const std::string why =
      timed_out ? fmt::format("a schedule has not ended in {} s", most_seconds) : reply.text;
  return {schedules,
          {0, timed_out ? "livelock" : "crash",
           fmt::format("a job of {} ranks: {}", resolved.asked.ranks, why)}};
}

/// As it can be typed in the current directory.
std::string as_typed(const Typed& value) {
  const std::string_view prefix = value.text.starts_with("file:") ? "file:" : "";
  const std::filesystem::path path = value.source->directory / value.text.substr(prefix.size());
  std::error_code absent;
  return is_regular_file(path, absent) ? std::string(prefix) + path.string() : value.text;
}

std::string replay_command(const Case& asked, const Scenario& scenario, const CheckOptions& options,
                           std::uint64_t seed, std::uint64_t schedules) {
  std::string command = "shmsim check";
  const auto add = [&](std::string_view option, const std::string& value) {
    command += fmt::format(" --{} {}", option, shell_word(value));
  };
  for (const std::string& plugin : options.plugins) add("plugin", plugin);
  if (scenario.given("machine")) add("machine", as_typed(asked.machine));
  if (scenario.given("library")) add("library", as_typed(asked.library));
  for (const Typed& setting : asked.settings) add("set", setting.text);
  add("op", std::string(name_of(asked.benchmark.op, op_names)));
  add("algorithm", asked.algorithm.text);
  add("ranks", std::to_string(asked.ranks));
  add("placement", as_typed(asked.placement));
  for (const std::string_view key : drawn_keys) {
    if (scenario.given(key)) add(key, fmt::to_string(fmt::join(scenario.items(key), ",")));
  }
  return command + fmt::format(" --seed {} --schedules {}", seed, schedules);
}

/// One algorithm under one library, over all its cases. It keeps the fault of the first.
struct Row {
  std::vector<std::string> names;  ///< Library, settings, operation and algorithm.
  Tally tally;
  std::string replay;
};

Grid grid_of(const std::vector<Row>& rows, Format format) {
  Grid grid{{"library", "settings", "op", "algorithm", "schedules", "calls", "result"}};
  if (format != Format::table) grid.header.insert(grid.header.end(), {"description", "replay"});
  for (const auto& [names, tally, replay] : rows) {
    const auto& [calls, fault, description] = tally.findings;
    std::vector<Cell>& cells = grid.rows.emplace_back(names.begin(), names.end());
    cells.insert(cells.end(), {static_cast<std::int64_t>(tally.schedules), calls,
                               fault.empty() ? "passed" : fault, description, replay});
    cells.resize(grid.header.size());
  }
  if (format == Format::table &&
      std::ranges::all_of(rows, [](const Row& row) { return row.names[1].empty(); })) {
    grid.header.erase(grid.header.begin() + 1);
    for (std::vector<Cell>& cells : grid.rows) cells.erase(cells.begin() + 1);
  }
  return grid;
}

Report report_of(std::vector<Row> rows, bool every_algorithm, Format format) {
  Report report;
  for (auto& [names, tally, replay] : rows) {
    auto& [calls, fault, description] = tally.findings;
    if (!fault.empty()) {
      report.failures.push_back(fmt::format("{} {}: {} in {}\n  replay: {}", names[2], names[3],
                                            fault, description, replay));
    } else if (calls == 0) {
      fault = "not reached";
      (every_algorithm ? report.notes : report.failures)
          .push_back(
              fmt::format("{} {} was not checked: it refused every call", names[2], names[3]));
    }
  }
  report.output = format_grid(grid_of(rows, format), format);
  return report;
}

}  // namespace

Report check_scenario(const Scenario& scenario, const Registry& registry,
                      const CheckOptions& options, const OnProgress& on_progress) {
  Resolver resolver(registry, Backend::simulated);
  const Subjects subjects = subjects_of(scenario, registry, options.plugged_in, resolver);
  const std::vector<ResolvedCase>& cases = subjects.cases;
  const Controls& controls = scenario.controls();
  const std::uint64_t schedules =
      options.schedules > 0 ? options.schedules
                            : std::clamp<std::size_t>(usual_schedules / cases.size(), 1, 16);

  const auto work = [&](std::size_t task) {
    return nlohmann::json(run_schedules(cases[task], subjects.draws, controls.seed, schedules))
        .dump();
  };
  const std::vector<Reply> replies = replies_to(cases.size(), controls.jobs, work, on_progress);

  std::vector<Row> rows;
  for (std::size_t task = 0; task < cases.size(); ++task) {
    const Reply& reply = replies[task];
    const Case& asked = cases[task].asked;
    const std::vector<std::string> names{asked.library.text, asked.settings_text(),
                                         std::string(name_of(asked.benchmark.op, op_names)),
                                         asked.algorithm.text};
    auto row = std::ranges::find(rows, names, &Row::names);
    if (row == rows.end()) row = rows.insert(row, {names});
    const Tally tally = tally_of(reply, cases[task], schedules);
    row->tally.schedules += tally.schedules;
    row->tally.findings.calls += tally.findings.calls;
    if (tally.findings.fault.empty() || !row->replay.empty()) continue;
    row->tally.findings = {row->tally.findings.calls, tally.findings.fault,
                           tally.findings.description};
    // A process that has died cannot say in which schedule.
    row->replay =
        reply.succeeded
            ? replay_command(asked, scenario, options, controls.seed + tally.schedules - 1, 1)
            : replay_command(asked, scenario, options, controls.seed, schedules);
  }
  const bool every_algorithm = options.plugged_in.empty() && !scenario.given("algorithm");
  Report report = report_of(std::move(rows), every_algorithm, controls.format);
  report.notes.insert(report.notes.begin(), resolver.notes().begin(), resolver.notes().end());
  return report;
}

}  // namespace shmsim
