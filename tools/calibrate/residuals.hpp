// The errors of a fit, row by row, and what is made of them: tables for the user, and the records
// from which predictions get their ranges.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/models/machine/pooled_errors.hpp"
#include "shmsim/tools/calibrate/cross_validation.hpp"
#include "shmsim/tools/measurements/score.hpp"

namespace shmsim {

struct Residual {
  Comparison comparison;  ///< Its case has the fitted machine and library.
  LeftOut left_out = LeftOut::nothing;
  std::size_t point = 0;
};

std::vector<Comparison> comparisons_of(std::span<const Residual> residuals, LeftOut left_out);

/// Each row that was left out with its operation, its algorithm or its rank count, but only once.
std::vector<Comparison> of_unseen_series(std::span<const Residual> residuals);
/// Those of them from which a machine gets a range of its own. It applies only to operations that
/// were fitted, so no whole operation is left out. With few rows, a fit that lacks a series is too
/// unlike the real one, so a library and a group of operations need many.
std::vector<Comparison> of_own_ranges(std::span<const Residual> residuals);

/// A line for each residual.
Grid grid_of(std::span<const Residual> residuals);

/// The errors of each machine and library, for each thing that cross-validation left out.
std::string format_unseen_errors(std::span<const Residual> residuals);

/// How much each trial raises the error on series that are left out, from that of `untried`.
std::string format_trials(std::span<const TriedValue> trials, std::span<const UnseenRow> untried,
                          const CrossValidation& validation, std::span<const DataPoint> data);

/// The embedded errors, with each kind of evidence replaced for which there are residuals.
PooledErrors pooled_errors_of(std::span<const Residual> residuals);

}  // namespace shmsim
