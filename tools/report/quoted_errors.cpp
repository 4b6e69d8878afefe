#include "shmsim/tools/report/quoted_errors.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {
namespace {

using Texts = std::vector<std::string>;

std::size_t bytes_of(const Benchmark& benchmark) {
  return benchmark.op->has_size() ? benchmark.bytes : 0;
}

/// A canonical name for the placement, however it was typed. For example, `cores:0+1` gives `core`.
std::string placement_of(const ResolvedCase& resolved) {
  const Placement& placement = *resolved.placement;
  for (const char* policy : {"core", "hwthread", "socket", "numa", "l3cache"}) {
    if (place(resolved.machine->topology(), policy, resolved.asked.ranks) == placement) {
      return policy;
    }
  }
  std::vector<int> threads;
  for (const Location& location : placement) threads.push_back(location.thread);
  return fmt::format("threads:{}", fmt::join(threads, "+"));
}

/// For a collective, this is the algorithm that runs, whether the library or the user chose it.
std::string algorithm_in_scope(const ResolvedCase& resolved) {
  if (resolved.asked.benchmark.op->collective()) return selection_of(resolved).ran().text();
  return lower_case(resolved.asked.algorithm.text);
}

/// A hash of what a user's file can change in the profile that it includes.
std::string digest_of(const Profile& profile) {
  std::string text;
  for (const auto& [setting, origin, by_variable] : profile.own_settings) {
    text += fmt::format("{}={};", setting.key, setting.value);
  }
  for (const Profile::SourceText& table : profile.tables) text += table.text + ';';
  return digest(text);
}

/// Lists everything that makes the case differ from a plain run of its library. Machine parameters
/// are left out, since the machine's hash covers them.
std::string settings_of(const ResolvedCase& resolved) {
  std::set<std::string> settings;
  for (const InputValue& typed : resolved.asked.settings) {
    if (find_parameter(setting_of(typed).key) == nullptr) settings.insert(typed.text);
  }
  const Benchmark& benchmark = resolved.asked.benchmark;
  if (benchmark.method != Method::osu) {
    settings.insert(fmt::format("method={}", name_of(benchmark.method, method_names)));
  }
  if (benchmark.buffers != Buffers::reused) {
    settings.insert(fmt::format("buffers={}", name_of(benchmark.buffers, buffers_names)));
  }
  if (benchmark.root != 0) settings.insert(fmt::format("root={}", benchmark.root));
  if (const Profile& profile = resolved.library->profile(); !profile.file.empty()) {
    settings.insert("profile=" + digest_of(profile));
  }
  return settings.empty() ? "none" : fmt::to_string(fmt::join(settings, ";"));
}

void widen(ErrorScope::Range& range, std::size_t value) {
  range = {std::min(range.least, value), std::max(range.most, value)};
}

/// A statement about validation. If `value` is not empty, it is the case's value that ends the
/// sentence.
struct Status {
  std::string statement;
  std::string value;
};

/// The reason why the recorded error does not apply to the case. Nothing if it applies.
std::optional<Status> mismatch_with(const ObservedError& seen, const ResolvedCase& resolved) {
  if (!seen.scope) return Status{"not validated; the file's errors do not state their cases"};
  if (!resolved.machine->is_current(seen)) {
    return Status{"not validated with this topology and these parameters"};
  }
  const auto differs_in = [](std::string_view what, std::string value) {
    return Status{fmt::format("not validated for {}", what), std::move(value)};
  };
  const ErrorScope& scope = *seen.scope;
  const Case& asked = resolved.asked;
  if (const std::string settings = settings_of(resolved); !scope.settings.contains(settings)) {
    const bool from_file = !resolved.library->profile().file.empty();
    return from_file ? differs_in("library", asked.library.text) : differs_in("settings", settings);
  }
  if (!scope.ranks.holds(asked.ranks)) return differs_in("ranks", std::to_string(asked.ranks));
  if (!scope.placements.contains(placement_of(resolved))) {
    return differs_in("placement", asked.placement.text);
  }
  if (const std::string name = algorithm_in_scope(resolved); !scope.algorithms.contains(name)) {
    return differs_in("algorithm", name);
  }
  if (const std::size_t bytes = bytes_of(asked.benchmark); !scope.bytes.holds(bytes)) {
    return differs_in("bytes", format_size(bytes));
  }
  return std::nullopt;
}

std::string figure_of(const ObservedError& seen, const ErrorScope::Range& ranks) {
  return fmt::format("{:.1f}%/{:.1f}% on {} of {}{}", seen.error.median_pct, seen.error.p90_pct,
                     counted(seen.error.rows, seen.held_back ? "held-back row" : "fitted row"),
                     ranks.least == ranks.most ? "" : fmt::format("{} to ", ranks.least),
                     counted(ranks.most, "rank"));
}

Status status_of(const ResolvedCase& resolved) {
  if (resolved.crosses_nodes()) {
    return {resolved.network->validation.empty()
                ? "not validated across nodes"
                : "not validated across nodes, beyond what `list networks` states"};
  }
  Texts figures;
  std::optional<Status> first_mismatch;
  for (const ObservedError& seen : resolved.machine->observed_errors()) {
    if (seen.library != resolved.library->name()) continue;
    if (seen.op != resolved.asked.benchmark.op->name()) continue;
    const std::optional<Status> mismatch = mismatch_with(seen, resolved);
    if (!mismatch && seen.scope) figures.push_back(figure_of(seen, seen.scope->ranks));
    if (!first_mismatch) first_mismatch = mismatch;
  }
  if (figures.empty()) return first_mismatch.value_or(Status{"not validated"});
  return {fmt::format("median/p90 error {}", fmt::join(figures, " and "))};
}

std::string sentence(const std::string& statement, const Texts& values) {
  return std::string(trim(fmt::format("{} {}", statement, fmt::join(values, ", "))));
}

}  // namespace

ErrorScope scope_of(std::span<const ResolvedCase* const> cases) {
  constexpr ErrorScope::Range empty{.least = SIZE_MAX, .most = 0};
  const ResolvedCase& first = *cases.front();
  ErrorScope scope{first.machine->model_digest(first.library->name()), empty, empty};
  for (const ResolvedCase* resolved : cases) {
    widen(scope.ranks, resolved->asked.ranks);
    widen(scope.bytes, bytes_of(resolved->asked.benchmark));
    scope.placements.insert(placement_of(*resolved));
    scope.algorithms.insert(algorithm_in_scope(*resolved));
    scope.settings.insert(settings_of(*resolved));
  }
  return scope;
}

std::string calibration_note(const ResolvedCase& resolved) {
  if (resolved.backend == Backend::native) return {};
  const Machine& machine = *resolved.machine;
  const std::string& name = resolved.asked.machine.text;
  if (machine.calibrated()) {
    return fmt::format("{} is calibrated; its parameters: {}", name, machine.origins_summary());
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

std::string validation_of(const ResolvedCase& resolved) {
  if (resolved.backend == Backend::native) return {};
  const auto [statement, value] = status_of(resolved);
  return sentence(statement, {value});
}

Texts validation_notes(std::span<const ResolvedCase* const> cases) {
  Texts lines;
  std::map<std::string, Texts> values;
  for (const ResolvedCase* resolved : cases) {
    if (resolved->backend == Backend::native) continue;
    const auto [statement, value] = status_of(*resolved);
    const std::string line =
        fmt::format("{} with {} on {}: {}", resolved->asked.benchmark.op->name(),
                    resolved->library->name(), resolved->asked.machine.text, statement);
    if (!values.contains(line)) lines.push_back(line);
    if (Texts& known = values[line]; std::ranges::count(known, value) == 0) known.push_back(value);
  }
  for (std::string& line : lines) line = sentence(line, values[line]);
  return lines;
}

}  // namespace shmsim
