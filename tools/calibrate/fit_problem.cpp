#include "shmsim/tools/calibrate/fit_problem.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>
#include <fnmatch.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/former_parameters.hpp"
#include "shmsim/tools/calibrate/matrix_data.hpp"
#include "shmsim/tools/calibrate/sample.hpp"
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

/// The machines to fit, as the rows or the options name them.
Texts machine_names(const Rows& rows, const Scenario& options, const FitOptions& fitting) {
  std::set<std::string> names;
  for (const Observation& row : rows) names.insert(row.asked.machine.text);
  if (rows.empty()) {
    for (const std::string& name : options.items("machine")) names.insert(name);
  }
  if (names.size() > 1 && !fitting.several_machines) {
    throw InputError("give --machine to fit one machine, or --into to fit them all. Choices: {}",
                     fmt::join(names, ", "));
  }
  return {names.begin(), names.end()};
}

Case model_case(const Rows& rows, const Scenario& options, const Registry& registry) {
  const std::vector<Case> blanks = blank_cases(options, registry);
  if (blanks.size() > 1) throw InputError("--set takes one value for each key here, not a list");
  Case model = blanks.front();
  model.library.text = rows.empty() ? options.items("library").front() : rows[0].asked.library.text;
  return model;
}

/// The machines to start from, with the parameters and overheads that `--set` gives.
std::vector<Machine> base_machines(const Texts& names, Case model, const Rows& rows,
                                   const Registry& registry) {
  Resolver resolver(registry, Backend::simulated);
  std::vector<Machine> bases;
  for (const std::string& name : names) {
    model.machine.text = name;
    bases.push_back(*resolver.machine_of(model));
  }
  for (const InputValue& setting : model.settings) {
    if (!is_overhead(setting)) continue;
    for (const Observation& row : rows) {
      const std::string library = row.resolve(resolver).library->name();
      for (Machine& base : bases) {
        base.set_overhead(library, key_of(setting), parse_number(split(setting.text, '=').back()));
      }
    }
  }
  return bases;
}

void check_machines(const std::vector<Machine>& bases, const FitOptions& fitting) {
  for (const Machine& base : bases) {
    if (std::ranges::count(bases, file_name_of(base), file_name_of) > 1) {
      throw InputError("two machines would both be saved as {}; give each its own name",
                       file_name_of(base));
    }
    if (fitting.overheads == OverheadStore::profiles && !base.overheads().empty()) {
      throw InputError("--overheads: {} has overheads of its own, from its file or from --set",
                       base.name());
    }
  }
  for (const Machine& earlier : fitting.start) {
    if (std::ranges::count(bases, earlier.name(), &Machine::name) > 0) continue;
    throw InputError("--start: {} is not one of the machines to fit. Choices: {}", earlier.name(),
                     fmt::join(names_of(bases, &Machine::name), ", "));
  }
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

/// An overhead also answers to the name of each library that has it.
bool matches(const Unknown& unknown, const Machine& only_machine, const Texts& patterns) {
  Texts names{unknown.key, unknown.name()};
  if (unknown.owner.empty()) names.push_back(only_machine.name() + ':' + unknown.key);
  for (const std::string& library : unknown.libraries) {
    names.push_back(fmt::format("{}:{}", library, unknown.key));
  }
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
  });
}

void check_patterns(const Texts& patterns, const Unknowns& unknowns) {
  for (const std::string& pattern : patterns) {
    const auto is_named = [&](const Unknown& unknown) {
      return matches(unknown, unknowns.bases().front(), {pattern});
    };
    if (std::ranges::any_of(unknowns.all(), is_named)) continue;
    refuse_former_parameter(pattern);
    std::set<std::string_view> keys;
    for (const Unknown& unknown : unknowns.all()) keys.insert(unknown.key);
    refuse_unknown("parameter to fit", pattern, {keys.begin(), keys.end()});
  }
}

void pin_as_asked(Unknowns& unknowns, const Case& model, const FitOptions& options) {
  blaming("--fit", [&] { check_patterns(options.fit, unknowns); });
  blaming("--pin", [&] { check_patterns(options.pin, unknowns); });
  const std::vector<Machine>& bases = unknowns.bases();
  const auto is_measured = [&](const Unknown& unknown) {
    return unknown.machine && bases[*unknown.machine].origin(*find_parameter(unknown.key)) ==
                                  ParameterOrigin::measured;
  };
  unknowns.pin([&](const Unknown& unknown) {
    return matches(unknown, bases.front(), options.pin) ||
           std::ranges::count(model.settings, unknown.key, key_of) > 0 ||
           (options.fit.empty() ? is_measured(unknown)
                                : !matches(unknown, bases.front(), options.fit));
  });
  if (unknowns.size() == 0) {
    throw InputError("every parameter is pinned, so there is nothing to fit");
  }
  for (const TriedValue& trial : options.trials) {
    const auto tried = std::ranges::find(unknowns.all(), trial.key, &Unknown::key);
    if (tried == unknowns.all().end()) throw InputError("--try: {} is not fitted", trial.key);
    if (trial.value < tried->min || trial.value > tried->max) {
      throw InputError("--try: {} must be from {} to {}", trial.key, tried->min, tried->max);
    }
  }
}

void add_sample(const Rows& rows, const Texts& machines, int count, std::uint64_t seed,
                Resolver& resolver, std::vector<DataPoint>& data) {
  for (const auto& [row, weight] : draw_sample(rows, count, seed, resolver)) {
    DataPoint point = data_point_of(row.resolve(resolver), row.origin, row.measured_us, weight);
    point.machine = std::ranges::find(machines, row.asked.machine.text) - machines.begin();
    point.extremes = row.extremes;
    data.push_back(std::move(point));
  }
}

/// No parameter stands for the time in which a library builds a schedule. A fit would put that time
/// into the parameters that all operations share.
void hold_back_nonblocking(Rows& rows, Rows& held, std::vector<std::string>& notes) {
  const auto is_nonblocking = [](const Observation& row) {
    return row.asked.benchmark.op->is_nonblocking();
  };
  if (std::ranges::all_of(rows, is_nonblocking)) return;
  std::ranges::copy_if(rows, std::back_inserter(held), is_nonblocking);
  const std::size_t count = std::erase_if(rows, is_nonblocking);
  if (count == 0) return;
  notes.push_back(fmt::format("held back {} of non-blocking collectives", counted(count, "row")));
}

}  // namespace

FitProblem fit_problem_of(const ImportedResults& imported, const Scenario& options,
                          const FitOptions& fitting, const Registry& registry, Resolver& resolver) {
  auto [rows, notes] = observations_of(imported, options, registry);
  Case model = model_case(rows, options, registry);
  const Texts names = machine_names(rows, options, fitting);
  if (names.size() > 1 && !imported.matrices.empty()) {
    throw InputError("{} does not say which machine it is of; fit that machine alone",
                     imported.matrices.front().source);
  }
  model.machine.text = names.front();
  const std::vector<Machine> bases = base_machines(names, model, rows, registry);
  check_machines(bases, fitting);
  for (std::size_t at = 0; at < names.size(); ++at) resolver.define(names[at], bases[at]);

  for (Observation& row : rows) std::erase_if(row.asked.settings, is_of_the_model);
  Rows held;
  for (const std::string& rule : fitting.hold_back) {
    blaming("--hold-back", [&, &kept = rows] { hold_back(rule, kept, held, resolver); });
  }
  hold_back_nonblocking(rows, held, notes);
  std::vector<const Library*> libraries;
  libraries.reserve(rows.size());
  for (const Observation& row : rows) libraries.push_back(row.resolve(resolver).library.get());
  FitProblem problem{Unknowns(bases, libraries, fitting.overheads),
                     {},
                     {},
                     rows.size(),
                     held.size(),
                     model,
                     notes};
  if (fitting.needs_slopes()) {
    pin_as_asked(problem.unknowns, model, fitting);
    for (const LatencyMatrix& matrix : imported.matrices) {
      std::ranges::move(data_of(matrix, bases[0], problem.notes), std::back_inserter(problem.data));
    }
  } else {
    if (rows.empty() && held.empty()) throw InputError("--rounds 0 needs timings, not a matrix");
    problem.unknowns.pin([](const Unknown& /*unknown*/) { return true; });
  }
  const std::uint64_t seed = options.controls().seed;
  add_sample(rows, names, fitting.sample, seed, resolver, problem.data);
  add_sample(held, names, fitting.sample, seed, resolver, problem.held_back);
  if (problem.data.empty() && fitting.needs_slopes()) {
    throw InputError("--hold-back leaves no row to fit");
  }
  return problem;
}

std::string file_name_of(const Machine& machine) {
  const std::string name = std::filesystem::path(machine.name()).filename();
  return name.ends_with(".toml") ? name : name + ".toml";
}

}  // namespace shmsim
