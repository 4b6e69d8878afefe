// Turns results and the user's options into the unknowns and the data points of a fit.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/calibrate/cross_validation.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {

struct FitOptions {
  /// The most rows that are fitted, and the most held-back rows that are scored.
  int sample = 400;
  /// With 0 rounds, the machines keep their values and only their errors are recomputed.
  int rounds = 6;
  /// Shell patterns for the names of unknowns to fit and to pin. By default, all are fitted except
  /// those that were measured.
  std::vector<std::string> fit;
  std::vector<std::string> pin;
  /// Rules of the form `KEY=A,B`. Rows with one of these values are scored, but not fitted.
  std::vector<std::string> hold_back;
  /// Whether to look for the benchmarks that would determine more, which takes some seconds. Only a
  /// fit of one machine does.
  bool advise = true;

  bool several_machines = false;  ///< Whether the rows may be of several machines.
  OverheadStore overheads = OverheadStore::machines;
  /// Earlier fits of the machines, from whose values this one starts.
  std::vector<Machine> start;
  std::vector<Slopes> slopes;  ///< Those that an earlier fit took.
  bool cross_validate = false;
  std::vector<TriedValue> trials;  ///< They need `cross_validate`.

  /// If not, the bases are only scored.
  bool needs_slopes() const { return rounds > 0 || cross_validate || !start.empty(); }
};

struct FitProblem {
  Unknowns unknowns;
  std::vector<DataPoint> data;  ///< The matrices' medians, and then a sample of the rows.
  std::vector<DataPoint> held_back;
  /// The numbers of rows from which the two samples were drawn.
  std::size_t rows_to_fit = 0;
  std::size_t rows_held_back = 0;
  Case model;  ///< Has the first machine, the first row's library, and what `--set` gives.
  std::vector<std::string> notes;
};

/// Defines the base machines in `resolver`. Throws InputError.
FitProblem fit_problem_of(const ImportedResults& imported, const Scenario& options,
                          const FitOptions& fitting, const Registry& registry, Resolver& resolver);

/// The name under which a fit of several machines saves one of them.
std::string file_name_of(const Machine& machine);

}  // namespace shmsim
