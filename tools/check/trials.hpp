// The calls that an algorithm must get right, derived from what the registry says of it.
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
  std::optional<Choice> choice;  ///< Absent for the library's own.
  Problem problem;
};

/// Sizes around each threshold, each with a seeded draw of type, reduction, root and alignment.
std::vector<Trial> trials_of(const Library& library, const Choice& choice, int ranks,
                             std::uint64_t seed);

/// The same, and more for other values of each parameter. A null algorithm stands for `auto`.
std::vector<Trial> trials_of(const Library& library, Collective collective,
                             const Algorithm* algorithm, int ranks, std::uint64_t seed = 0);

/// The sizes past which a message travels in another way.
std::set<std::size_t> thresholds_of(const Messaging& messaging);

std::string describe(const Trial& trial);

/// Collective. Makes the call with values that follow from the seed, and throws WrongResult.
/// Returns the algorithm that ran, or null if the choice cannot take the call.
const Algorithm* run_trial(Comm& comm, const Trial& trial, std::uint32_t seed);

}  // namespace shmsim
