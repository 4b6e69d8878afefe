#include "shmsim/tools/check/check.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <sys/time.h>

#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/check/cases.hpp"

namespace shmsim {
namespace {

/// Without `--schedules`, about this many schedules are divided among the cases.
constexpr int usual_schedules = 1024;
/// The limit on a schedule's CPU time. Nothing else can detect an endless loop that never calls the
/// transport.
constexpr int most_seconds = 60;

/// The combined result of the schedules of one case.
struct CaseResult {
  std::uint64_t schedules = 0;  ///< How many ran. A fault, if any, is from the last one.
  ScheduleResult result;
};

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScheduleResult, calls, fault, description)

namespace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseResult, schedules, result)

CaseResult run_schedules(const ResolvedCase& resolved, const AllowedValues& allowed,
                         std::uint64_t seed, std::uint64_t count) {
  CaseResult total;
  while (total.schedules < count && total.result.fault.empty()) {
    const itimerval limit{.it_value = {.tv_sec = most_seconds}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);
    const std::int64_t earlier_calls = total.result.calls;
    total.result = run_schedule(resolved, allowed, seed + total.schedules++);
    total.result.calls += earlier_calls;
  }
  return total;
}

CaseResult result_of(const TaskResult<CaseResult>& reply, const ResolvedCase& resolved,
                     std::uint64_t schedules) {
  if (reply.value) return *reply.value;
  const bool timed_out = reply.failure.ends_with(strsignal(SIGVTALRM));
  const std::string why =
      timed_out ? fmt::format("a schedule has not ended in {} s", most_seconds) : reply.failure;
  return {schedules,
          {0, timed_out ? "livelock" : "crash",
           fmt::format("a job of {} ranks: {}", resolved.asked.ranks, why)}};
}

/// The value as it must be typed in the current directory, with the path of a file adjusted.
std::string as_typed(const InputValue& value) {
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
  for (const InputValue& setting : asked.settings) add("set", setting.text);
  add("op", std::string(asked.benchmark.op->name()));
  add("algorithm", asked.algorithm.text);
  add("ranks", std::to_string(asked.ranks));
  add("placement", as_typed(asked.placement));
  for (const std::string_view key : drawn_keys) {
    if (scenario.given(key)) add(key, fmt::to_string(fmt::join(scenario.items(key), ",")));
  }
  return command + fmt::format(" --seed {} --schedules {}", seed, schedules);
}

/// The results of one algorithm under one library, over all its cases. Only the first fault is
/// kept.
struct Row {
  struct Name {
    std::string library;
    std::string settings;
    std::string op;
    std::string algorithm;

    bool operator==(const Name&) const = default;
  };

  /// Returns whether `more` gave the row its first fault.
  bool add(const CaseResult& more) {
    const std::int64_t calls = total.result.calls + more.result.calls;
    const bool is_first_fault = total.result.fault.empty() && !more.result.fault.empty();
    if (is_first_fault) total.result = more.result;
    total.result.calls = calls;
    total.schedules += more.schedules;
    return is_first_fault;
  }

  Name name;
  CaseResult total;
  std::string replay;
};

Row& row_of(const Case& asked, std::vector<Row>& rows) {
  const Row::Name name{asked.library.text, asked.settings_text(),
                       std::string(asked.benchmark.op->name()), asked.algorithm.text};
  const auto known = std::ranges::find(rows, name, &Row::name);
  return known != rows.end() ? *known : rows.emplace_back(Row{name});
}

Grid grid_of(const std::vector<Row>& rows, Format format) {
  Grid grid{{"library", "settings", "op", "algorithm", "schedules", "calls", "result"}};
  if (format != Format::table) grid.header.insert(grid.header.end(), {"description", "replay"});
  for (const auto& [name, total, replay] : rows) {
    const auto& [calls, fault, description] = total.result;
    grid.rows.push_back({name.library, name.settings, name.op, name.algorithm,
                         static_cast<std::int64_t>(total.schedules), calls,
                         fault.empty() ? "passed" : fault, description, replay});
    grid.rows.back().resize(grid.header.size());
  }
  if (format == Format::table &&
      std::ranges::all_of(rows, [](const Row& row) { return row.name.settings.empty(); })) {
    grid.header.erase(grid.header.begin() + 1);
    for (std::vector<GridValue>& cells : grid.rows) cells.erase(cells.begin() + 1);
  }
  return grid;
}

Report report_of(std::vector<Row> rows, bool allows_unreached, Format format) {
  Report report;
  std::vector<std::string>& unreached = allows_unreached ? report.notes : report.failures;
  for (auto& [name, total, replay] : rows) {
    auto& [calls, fault, description] = total.result;
    if (!fault.empty()) {
      report.failures.push_back(fmt::format("{} {}: {} in {}\n  replay: {}", name.op,
                                            name.algorithm, fault, description, replay));
    } else if (calls == 0) {
      fault = "not reached";
      unreached.push_back(
          fmt::format("{} {} was not checked: it refused every call", name.op, name.algorithm));
    }
  }
  report.output = format_grid(grid_of(rows, format), format);
  return report;
}

}  // namespace

Report check_scenario(const Scenario& scenario, const Registry& registry,
                      const CheckOptions& options, const OnProgress& on_progress) {
  Resolver resolver(registry, Backend::simulated);
  const CheckCases checked = cases_to_check(scenario, registry, options.plugged_in, resolver);
  const std::vector<ResolvedCase>& cases = checked.cases;
  const Controls& controls = scenario.controls();
  const std::uint64_t schedules =
      options.schedules > 0 ? options.schedules
                            : std::clamp<std::size_t>(usual_schedules / cases.size(), 1, 16);

  const auto work = [&](std::size_t task) {
    return run_schedules(cases[task], checked.allowed, controls.seed, schedules);
  };
  const auto replies = map_in_workers(cases.size(), controls.workers, work, on_progress);

  std::vector<Row> rows;
  for (std::size_t task = 0; task < cases.size(); ++task) {
    const auto& reply = replies[task];
    const Case& asked = cases[task].asked;
    const CaseResult total = result_of(reply, cases[task], schedules);
    Row& row = row_of(asked, rows);
    if (!row.add(total)) continue;
    // A worker that died cannot report which schedule it was running, so all are replayed.
    row.replay = reply.value ? replay_command(asked, scenario, options,
                                              controls.seed + total.schedules - 1, 1)
                             : replay_command(asked, scenario, options, controls.seed, schedules);
  }
  const bool every_algorithm = options.plugged_in.empty() && !scenario.given("algorithm");
  Report report =
      report_of(std::move(rows), every_algorithm || options.allows_unreached, controls.format);
  report.notes.insert(report.notes.begin(), resolver.notes().begin(), resolver.notes().end());
  return report;
}

}  // namespace shmsim
