#include "shmsim/tools/calibrate/from_results.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fnmatch.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/former_parameters.hpp"
#include "shmsim/tools/calibrate/advice.hpp"
#include "shmsim/tools/calibrate/matrix_data.hpp"
#include "shmsim/tools/calibrate/sample.hpp"
#include "shmsim/tools/measurements/score_report.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

using Rows = std::vector<Observation>;
using Texts = std::vector<std::string>;

std::string key_of(const InputValue& setting) {
  return std::string(split(setting.text, '=').front());
}

bool is_overhead(const InputValue& setting) {
  return std::ranges::count(overhead_keys(), key_of(setting)) > 0;
}

/// Whether the setting is an overhead or a machine parameter. Those change a simulation, but cannot
/// have changed a measurement.
bool is_of_the_model(const InputValue& setting) {
  return is_overhead(setting) || find_parameter(key_of(setting)) != nullptr;
}

/// A case with the machine to fit, the first row's library, and what `--set` gives.
Case model_case(const Rows& rows, const Scenario& options, const Registry& registry) {
  const std::vector<Case> blanks = blank_cases(options, registry);
  if (blanks.size() > 1) throw InputError("--set takes one value for each key here, not a list");
  std::set<std::string> machines;
  for (const Observation& row : rows) machines.insert(row.asked.machine.text);
  if (rows.empty()) {
    for (const std::string& name : options.items("machine")) machines.insert(name);
  }
  if (machines.size() > 1) {
    throw InputError("one machine is fitted at a time; give --machine. Choices: {}",
                     fmt::join(machines, ", "));
  }
  Case model = blanks.front();
  model.machine.text = *machines.begin();
  model.library.text = rows.empty() ? options.items("library").front() : rows[0].asked.library.text;
  return model;
}

/// The machine to start from, with the parameters and overheads that `--set` gives.
Machine base_machine(const Case& model, const Rows& rows, const Registry& registry) {
  Resolver resolver(registry, Backend::simulated);
  Machine base = *resolver.machine_of(model);
  for (const InputValue& setting : model.settings) {
    if (!is_overhead(setting)) continue;
    for (const Observation& row : rows) {
      base.set_overhead(row.resolve(resolver).library->name(), key_of(setting),
                        parse_number(split(setting.text, '=').back()));
    }
  }
  return base;
}

/// Moves the rows that `KEY=A,B` names to `held`.
void hold_back(std::string_view rule, Rows& rows, Rows& held, Resolver& resolver) {
  const std::size_t equals = rule.find('=');
  if (equals == std::string::npos) {
    throw InputError("'{}' is not KEY=A,B, such as algorithm=chain or ranks=30,94", rule);
  }
  const std::vector<std::string_view> choices{"library", "op",        "algorithm",
                                              "ranks",   "placement", "bytes"};
  const Key& key = find_key(choices[parse_choice("key", rule.substr(0, equals), choices)]);
  const Column& column = column_named(key.name);
  Texts values;
  for (const InputValue& item : key.items(rule.substr(equals + 1), std::make_shared<Source>())) {
    values.push_back(lower_case(item.text));
  }

  const auto is_kept = [&](const Observation& row) {
    const std::string text = lower_case(text_of(column.of({row.resolve(resolver)})));
    return std::ranges::count(values, text) == 0;
  };
  std::ranges::remove_copy_if(rows, std::back_inserter(held), is_kept);
  std::erase_if(rows, std::not_fn(is_kept));
  if (std::ranges::all_of(held, is_kept)) throw InputError("no row has {}", rule);
}

bool matches(const Unknown& unknown, const Texts& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), unknown.key.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), unknown.name().c_str(), 0) == 0;
  });
}

void check_patterns(const Texts& patterns, const Unknowns& unknowns) {
  for (const std::string& pattern : patterns) {
    const auto is_named = [&](const Unknown& unknown) { return matches(unknown, {pattern}); };
    if (std::ranges::any_of(unknowns.all(), is_named)) continue;
    refuse_former_parameter(pattern);
    refuse_unknown("parameter to fit", pattern, names_of(unknowns.all(), &Unknown::key));
  }
}

Unknowns unknowns_of(Machine base, const Rows& rows, const Case& model, const FitOptions& options,
                     Resolver& resolver) {
  std::vector<const Library*> libraries;
  for (const Observation& row : rows) libraries.push_back(row.resolve(resolver).library.get());
  Unknowns unknowns(std::move(base), libraries);
  blaming("--fit", [&] { check_patterns(options.fit, unknowns); });
  blaming("--pin", [&] { check_patterns(options.pin, unknowns); });

  const auto is_measured = [&](const Unknown& unknown) {
    return unknown.library.empty() &&
           unknowns.base().origin(*find_parameter(unknown.key)) == ParameterOrigin::measured;
  };
  unknowns.pin([&](const Unknown& unknown) {
    return matches(unknown, options.pin) ||
           std::ranges::count(model.settings, unknown.key, key_of) > 0 ||
           (options.fit.empty() ? is_measured(unknown) : !matches(unknown, options.fit));
  });
  if (unknowns.size() == 0) {
    throw InputError("every parameter is pinned, so there is nothing to fit");
  }
  return unknowns;
}

std::string format_changes(const Unknowns& unknowns, const Fit& found) {
  const std::vector<double> left = deviations(found.equations, unknowns.size());
  Grid grid{{"parameter", "base", "fitted", "uncertainty_pct"}};
  for (std::size_t index = 0; index < unknowns.size(); ++index) {
    if (!found.constrained[index]) continue;
    grid.rows.push_back({unknowns[index].name(), rounded_for_display(unknowns[index].base),
                         rounded_for_display(found.values[index]), std::round(100 * left[index])});
  }
  return format_grid(grid, Format::table);
}

/// Scores a sample, and adds its errors to the machine and to the summary.
void score(const std::vector<WeightedRow>& sample, std::size_t out_of, bool held_back,
           Resolver& resolver, const Controls& controls, Calibration& calibration) {
  if (sample.empty()) return;
  Rows rows;
  for (const WeightedRow& drawn : sample) rows.push_back(drawn.row);
  const std::vector<Comparison> comparisons = compare(rows, resolver, controls);
  record_errors(calibration.machine, comparisons, held_back);

  std::vector<Score> scores = scores_of(comparisons);
  // A sample has only some of the algorithms of each case, so it cannot rank them.
  if (sample.size() < out_of)
    std::ranges::for_each(scores, [](Score& one) { one.compared_cases = 0; });
  calibration.summary +=
      fmt::format("\nError on the rows that were {} ({} of {}):\n{}",
                  held_back ? "held back" : "fitted", sample.size(), out_of, format_scores(scores));
  for (const Comparison& row : comparisons) {
    const Result& result = row.predicted;
    if (result.measurement) continue;
    // The fit may have reported this failure already.
    const auto names_it = [&](const std::string& text) { return text.ends_with(result.failure); };
    if (held_back || std::ranges::none_of(calibration.failures, names_it)) {
      calibration.failures.push_back(identify(result) + ": " + result.failure);
    }
  }
}

}  // namespace

Calibration calibrate_from(const ImportedResults& imported, const Scenario& options,
                           const FitOptions& fitting, const Registry& registry,
                           const OnProgress& on_progress) {
  auto [rows, notes] = observations_of(imported, options, registry);
  Case model = model_case(rows, options, registry);
  const Machine base = base_machine(model, rows, registry);
  Resolver resolver(registry, Backend::simulated);
  resolver.define(model.machine.text, base);
  for (Observation& row : rows) {
    std::erase_if(row.asked.settings, is_of_the_model);
    row.asked.benchmark.iterations = row.asked.benchmark.iterations.value_or(fitting_calls);
  }
  Rows held;
  for (const std::string& rule : fitting.hold_back) {
    blaming("--hold-back", [&, &kept = rows] { hold_back(rule, kept, held, resolver); });
  }
  const Controls& controls = options.controls();
  const std::vector<WeightedRow> sample = draw_sample(rows, fitting.sample, controls.seed);
  const auto scored = [&, &kept = rows](Calibration calibration) {
    calibration.machine.set_observed_errors({});
    Resolver of_result(registry, Backend::simulated);
    of_result.define(model.machine.text, calibration.machine);
    score(sample, kept.size(), /*held_back=*/false, of_result, controls, calibration);
    score(draw_sample(held, fitting.sample, controls.seed), held.size(), /*held_back=*/true,
          of_result, controls, calibration);
    return calibration;
  };
  if (fitting.rounds == 0) {
    if (rows.empty() && held.empty()) throw InputError("--rounds 0 needs timings, not a matrix");
    return scored({.machine = base, .notes = notes});
  }

  const Unknowns unknowns = unknowns_of(base, rows, model, fitting, resolver);
  std::vector<DataPoint> data;
  for (const LatencyMatrix& matrix : imported.matrices) {
    std::ranges::move(data_of(matrix, base, notes), std::back_inserter(data));
  }
  const std::size_t batch = divide_up(data.size() + fitting.sample, fitting.rounds);
  for (const auto& [row, weight] : sample) {
    data.push_back(data_point_of(row.resolve(resolver), row.origin, row.measured_us, weight));
  }
  if (data.empty()) throw InputError("--hold-back leaves no row to fit");

  const Fit found = fit(unknowns, data, {fitting.rounds, batch}, controls, on_progress);
  std::vector<std::optional<ParameterOrigin>> origins(unknowns.size());
  for (std::size_t index = 0; index < origins.size(); ++index) {
    if (found.constrained[index]) origins[index] = ParameterOrigin::fitted;
  }
  Calibration calibration = scored({unknowns.machine(found.values, origins),
                                    format_changes(unknowns, found), notes, found.failures});
  calibration.summary += '\n' + name_undetermined(unknowns, found);
  if (fitting.advise) calibration.summary += advise(unknowns, found, model, resolver, controls);
  return calibration;
}

}  // namespace shmsim
