// Decides among the simulation's finalists by timing them in the real library.
//
// A choice is always timed through a rules file, as it would be deployed, and in turn with the
// default. A first stage picks the best finalist at each point. A second times that one afresh,
// since the best of several noisy times flatters it, and at both ends of the sizes that its rule
// would cover.
#pragma once

#include <functional>
#include <string>

#include "shmsim/tools/mpi/real_mpi.hpp"
#include "shmsim/tools/tune/search.hpp"

namespace shmsim {

/// Returns the shell commands that make a job use these rules.
using DeployRules = std::function<std::string(TuningTable)>;

/// Replaces the winners by those that the real library confirms, and by the default elsewhere.
/// Throws RunError if the default itself cannot be timed.
void confirm_in(const RealMpi& mpi, TuningResult& found, const RuleFormat& rule_format,
                const DeployRules& deploy, const OnProgress& on_progress);

}  // namespace shmsim
