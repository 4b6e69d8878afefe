#include "shmsim/tools/report/range_notes.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

using Cases = std::vector<const ResolvedCase*>;

/// The distinct values of a column, in their order.
std::vector<std::string> values_in(const Column& column, const Cases& cases) {
  std::vector<std::string> values;
  for (const ResolvedCase* resolved : cases) {
    std::string text = text_of(column.of({*resolved}));
    if (text.empty()) text = "none";
    if (std::ranges::count(values, text) == 0) values.push_back(std::move(text));
  }
  return values;
}

/// Names some of the cases by what sets them apart, as in " for library mpich-4,mpich-5". Empty if
/// no single column does.
std::string label_of(const Cases& some, const Cases& all) {
  constexpr std::size_t most_values_named = 4;
  std::vector<std::string> parts;
  for (const char* name :
       {"machine", "library", "op", "nodes", "network", "ranks", "placement", "settings"}) {
    std::vector<std::string> values = values_in(column_named(name), some);
    if (values.size() == values_in(column_named(name), all).size()) continue;
    if (values.size() > most_values_named) {
      values.erase(values.begin() + 2, values.end() - 1);
      values.insert(values.end() - 1, "...");
    }
    parts.push_back(fmt::format("{} {}", name, fmt::join(values, ",")));
  }
  return parts.empty() ? "" : fmt::format(" for {}", fmt::join(parts, ", "));
}

std::string statement_of(const ExpectedError& expected) {
  return fmt::format("-{:.0f}% to +{:.0f}% should hold 4 measurements in 5; {}",
                     100 * (1 - expected.range.low), 100 * (expected.range.high - 1),
                     expected.reason);
}

/// Equal for the cases of one contest.
std::string workload_of(const ResolvedCase& resolved) {
  std::string text;
  for (const Column& column : columns()) {
    const std::string_view name = column.name;
    if (!column.identifies() || name == "machine" || name == "library" || name == "algorithm") {
      continue;
    }
    text += text_of(column.of({resolved})) + '\n';
  }
  return text;
}

/// The fastest case of each machine and library.
using Contestants = std::map<std::pair<std::string, std::string>, const RangedTime*>;

Contest contest_of(const Contestants& contestants) {
  const auto& [names, fastest] =
      *std::ranges::min_element(contestants, {}, [](const auto& one) { return one.second->time; });
  Contest contest{fastest->resolved};
  bool machines_differ = false;
  bool libraries_differ = false;
  for (const auto& [others_names, other] : contestants) {
    if (others_names.first != names.first) machines_differ = true;
    if (others_names.second != names.second) libraries_differ = true;
    if (other != fastest && other->range.overlaps(fastest->range)) {
      contest.tied.push_back(other->resolved);
    }
  }
  contest.name_of_fastest = libraries_differ ? names.second : names.first;
  if (machines_differ && libraries_differ) contest.name_of_fastest += " on " + names.first;
  return contest;
}

/// Empty if there is no tie.
std::string note_on_ties(const std::vector<Contest>& contests) {
  const auto open =
      std::ranges::count_if(contests, [](const Contest& contest) { return !contest.tied.empty(); });
  if (open == 0) return {};
  if (contests.size() == 1) {
    return fmt::format("The ranges cannot tell the fastest, {}, from the next",
                       contests.front().name_of_fastest);
  }
  return fmt::format(
      "In {} of {} comparisons, the ranges cannot tell the fastest machine or library from the "
      "next",
      open, contests.size());
}

}  // namespace

std::string calibration_note(const ResolvedCase& resolved) {
  if (resolved.backend == Backend::native) return {};
  const Machine& machine = *resolved.machine;
  const std::string& name = resolved.asked.machine.text;
  if (machine.calibrated()) {
    return fmt::format("{} is calibrated; its parameters: {}", name, machine.origins_summary());
  }
  if (machine.has(ParameterOrigin::measured) && machine.observed_errors().empty()) {
    return fmt::format(
        "{} is measured, but uncalibrated until `validate --save` records its errors; its "
        "parameters: {}",
        name, machine.origins_summary());
  }
  if (machine.has_own_fit()) {
    return fmt::format("{} is uncalibrated: no error is known for its topology and parameters ({})",
                       name, machine.origins_summary());
  }
  if (!machine.relative().empty()) {
    return fmt::format("{} is uncalibrated: its parameters are scaled from its relative {}", name,
                       machine.relative());
  }
  return fmt::format(
      "{} is uncalibrated: its parameters are {}", name,
      machine.has(ParameterOrigin::estimated) ? "estimates" : "those of a typical server");
}

std::vector<RangedTime> ranged_times(const std::vector<Result>& results) {
  std::vector<RangedTime> times;
  for (const Result& result : results) {
    if (const std::optional<TimeRange> range = range_of(result)) {
      times.push_back({&result.resolved, result.measurement->latency_us, *range});
    }
  }
  return times;
}

std::vector<Contest> contests_of(const std::vector<RangedTime>& times) {
  std::map<std::string, Contestants> workloads;
  for (const RangedTime& one : times) {
    const Case& asked = one.resolved->asked;
    const RangedTime*& fastest =
        workloads[workload_of(*one.resolved)][{asked.machine.text, asked.library.text}];
    if (fastest == nullptr || one.time < fastest->time) fastest = &one;
  }
  std::vector<Contest> contests;
  for (const auto& [workload, contestants] : workloads) {
    if (contestants.size() > 1) contests.push_back(contest_of(contestants));
  }
  return contests;
}

std::vector<std::string> range_notes(const std::vector<RangedTime>& times,
                                     std::string_view subject) {
  using Topic = std::pair<std::string, std::string>;  // A machine, and a statement about it.
  std::vector<Topic> topics;
  std::map<Topic, Cases> cases;
  Cases all;
  for (const RangedTime& one : times) {
    const Topic topic{one.resolved->asked.machine.text,
                      statement_of(expected_error(*one.resolved))};
    if (!cases.contains(topic)) topics.push_back(topic);
    cases[topic].push_back(one.resolved);
    all.push_back(one.resolved);
  }
  std::vector<std::string> notes;
  std::vector<std::string> unlabelled;
  for (const Topic& topic : topics) {
    if (const std::string label = topics.size() > 1 ? label_of(cases[topic], all) : "";
        label.empty()) {
      unlabelled.push_back(topic.second);
    } else {
      notes.push_back(fmt::format("{}{}: {}", subject, label, topic.second));
    }
  }
  std::string_view rest = notes.empty() ? "" : " for the other cases";
  if (unlabelled.size() > 1) rest = " for some cases";
  for (const std::string& statement : unlabelled) {
    notes.push_back(fmt::format("{}{}: {}", subject, rest, statement));
  }
  if (std::string ties = note_on_ties(contests_of(times)); !ties.empty()) {
    notes.push_back(std::move(ties));
  }
  return notes;
}

std::string range_lines(const std::vector<RangedTime>& times, std::string_view subject) {
  std::string text;
  for (const std::string& note : range_notes(times, subject)) text += note + '\n';
  return text;
}

}  // namespace shmsim
