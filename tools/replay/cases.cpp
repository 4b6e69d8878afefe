#include "shmsim/tools/replay/cases.hpp"

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"
#include "shmsim/tools/report/table.hpp"

namespace shmsim {
namespace {

constexpr std::array<std::string_view, 7> naming_columns{
    "machine", "library", "nodes", "network", "ranks", "placement", "settings"};

bool varies(const Column& column, const std::vector<ResolvedCase>& cases) {
  return std::ranges::any_of(cases, [&](const ResolvedCase& other) {
    return text_of(column.of({other})) != text_of(column.of({cases.front()}));
  });
}

void check_host_has_room(const Case& asked, Resolver& resolver) {
  if (asked.ranks > std::ssize(resolver.machine_of(asked)->topology().threads) * asked.nodes) {
    throw InputError("this host has no room for the recording's {} ranks; name a --machine",
                     asked.ranks);
  }
}

}  // namespace

std::vector<std::string_view> replay_keys() {
  return {"machine", "library",   "set",    "nodes", "network",
          "ppn",     "placement", "format", "jobs",  "seed"};
}

std::vector<int> threads_of(const Recording& recorded) {
  std::vector<int> threads;
  for (const recording::Definitions::Rank& rank : recorded.definitions.ranks) {
    if (rank.threads > max_threads) {
      throw InputError("{}: rank {} has {} threads, and a machine has at most {}",
                       recorded.directory.string(), threads.size(), rank.threads, max_threads);
    }
    threads.push_back(std::max(1, static_cast<int>(rank.threads)));
  }
  return threads;
}

void adapt_to(Scenario& scenario, const Recording& recorded) {
  for (const Key& key : keys()) {
    if (std::ranges::count(replay_keys(), key.name) == 0 && scenario.given(key.name)) {
      throw InputError("--{} has no meaning beside a recording", key.name);
    }
  }
  if (scenario.items("ppn").size() > 1) throw InputError("--ppn takes one value for a recording");
  scenario.set_numbers("ranks", {static_cast<std::size_t>(recorded.ranks())});
  if (!scenario.given("library")) scenario.set_option("library", {recorded.definitions.library});
  const std::vector<int> threads = threads_of(recorded);
  std::vector<std::string> placements = scenario.items("placement");
  for (std::string& placement : placements) placement = with_cores_per_rank(placement, threads);
  scenario.set_option("placement", placements);
}

std::vector<ResolvedCase> replay_cases(Scenario scenario, const Registry& registry,
                                       std::vector<std::string>& notes) {
  scenario.set_option("op", {"barrier"});
  scenario.set_option("bytes", {"0"});
  Resolver resolver(registry, Backend::simulated);
  if (!scenario.given("machine")) check_host_has_room(scenario.cases(registry).front(), resolver);
  std::vector<ResolvedCase> cases = resolver.resolve(scenario);
  if (cases.size() > max_replayed_cases) {
    throw InputError("the lists make {} cases, and a recording takes at most {}", cases.size(),
                     max_replayed_cases);
  }
  notes.insert(notes.end(), resolver.notes().begin(), resolver.notes().end());
  const auto has_skew = [](const ResolvedCase& resolved) {
    return value_in(resolved.asked.benchmark, skew_ns) > 0;
  };
  if (std::ranges::any_of(cases, has_skew)) {
    notes.emplace_back("skew_ns has no effect on a replay, where computation decides who is late");
  }
  return cases;
}

Grid identities_of(const std::vector<ResolvedCase>& cases, bool all) {
  Grid grid{.rows = std::vector<std::vector<GridValue>>(cases.size())};
  for (const std::string_view name : naming_columns) {
    const Column& column = column_named(name);
    if (!all && !varies(column, cases)) continue;
    grid.header.emplace_back(name);
    for (std::size_t row = 0; row < cases.size(); ++row) {
      grid.rows[row].push_back(column.of({cases[row]}));
    }
  }
  return grid;
}

std::string heading_of(const Recording& recorded, const std::vector<ResolvedCase>& cases,
                       const ReplayOptions& options) {
  std::string text = fmt::format(
      "{}: {} calls and {} messages under {}, in {} s, of which {} s in MPI\n",
      recorded.directory.string(), recorded.calls, recorded.messages, recorded.mpi(),
      short_number(in_seconds(recorded.elapsed)), short_number(in_seconds(recorded.in_mpi)));
  text += recorded.memory_traffic_line();
  std::set<std::string> machines;
  for (const ResolvedCase& resolved : cases) {
    if (!machines.insert(resolved.asked.machine.text).second) continue;
    text += fmt::format("Predicted for {}: {}\n{}\n", resolved.asked.machine.text,
                        summary(resolved.machine->topology()), calibration_note(resolved));
  }
  for (const std::string_view name : naming_columns) {
    const Column& column = column_named(name);
    if (name == "machine" || varies(column, cases) ||
        is_empty_or_default(column, {cases.front()})) {
      continue;
    }
    text += fmt::format("{} {}, ", name, text_of(column.of({cases.front()})));
  }
  const auto& [gbps, working_set_bytes] = options.traffic;
  if (gbps) text += fmt::format("traffic {} GB/s, ", *gbps);
  if (working_set_bytes) {
    text +=
        fmt::format("working set {}, ", format_size(static_cast<std::size_t>(*working_set_bytes)));
  }
  if (options.keeps_pauses) text += "with pauses, ";
  return text + fmt::format("speed {}\n", options.speed);
}

}  // namespace shmsim
