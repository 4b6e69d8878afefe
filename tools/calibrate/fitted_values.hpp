// Shows the user the values that a fit found.
#pragma once

#include <string>

#include "shmsim/tools/calibrate/fit.hpp"

namespace shmsim {

/// For one machine, a line for each value that the data constrained. For several, a column for each
/// machine and each set of overheads.
std::string format_fitted_values(const Unknowns& unknowns, const Fit& fit);

}  // namespace shmsim
