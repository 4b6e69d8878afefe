// Tells what a fit leaves open, and which further benchmarks would settle it.
#pragma once

#include <string>

#include "shmsim/tools/calibrate/fit.hpp"

namespace shmsim {

/// An unknown is determined if it is known to about a quarter of its value.
inline constexpr double determined_deviation = 0.25;

/// For people.
std::string name_undetermined(const Unknowns& unknowns, const Fit& fit);

/// Simulates a range of benchmarks like `model` on its machine, and picks the most telling one
/// after another. The text ends in shell commands whose output `calibrate --from` reads.
std::string advise(const Unknowns& unknowns, const Fit& fit, const Case& model, Resolver& resolver,
                   const Controls& controls);

}  // namespace shmsim
