// Reports which parameters a fit leaves undetermined, and which further benchmarks would determine
// them.
#pragma once

#include <string>

#include "shmsim/tools/calibrate/fit.hpp"

namespace shmsim {

/// An unknown counts as determined if its standard deviation is at most about a quarter of its
/// value.
inline constexpr double determined_deviation = 0.25;

/// Lists the undetermined unknowns, as text for the user.
std::string name_undetermined(const Unknowns& unknowns, const Fit& fit);

/// Simulates a range of benchmarks like `model` on its machine, and greedily picks the most
/// informative ones. The text ends in shell commands whose output `calibrate --from` can read.
std::string advise(const Unknowns& unknowns, const Fit& fit, const Case& model, Resolver& resolver,
                   const Controls& controls);

}  // namespace shmsim
