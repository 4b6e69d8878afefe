// Generates the test calls for an algorithm, from its entry in the registry.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"

namespace shmsim {

struct Trial {
  std::optional<Choice> choice;  ///< Absent for the library's default.
  CallSpec problem;
};

/// Returns trials at sizes around each threshold. The type, reduction, root and alignment of each
/// are drawn from the seed.
std::vector<Trial> trials_of(const Library& library, const Choice& choice, int ranks,
                             std::uint64_t seed);

/// As above, with more trials for other values of each parameter. A null algorithm means `auto`.
std::vector<Trial> trials_of(const Library& library, Collective collective,
                             const Algorithm* algorithm, int ranks, std::uint64_t seed = 0);

/// Values to try besides the parameter's default, as a user would type them.
std::set<std::string> other_values(const Registry& registry, const Parameter& parameter);

/// The message sizes at which the protocol or the use of the queue changes.
std::set<std::size_t> thresholds_of(const Messaging& messaging);

std::string describe(const Trial& trial);

/// All ranks must call this. It makes the call on data derived from the seed, and throws
/// WrongResult if the result is wrong. Returns the algorithm that ran, or null if the choice cannot
/// take the call.
const Algorithm* run_trial(Comm& comm, const Trial& trial, std::uint32_t seed);

}  // namespace shmsim
