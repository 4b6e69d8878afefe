// The calls that an algorithm must get right, derived from what the registry says of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/scenarios/payload.hpp"

namespace shmsim::test {

struct Trial {
  std::optional<Choice> choice;  ///< Absent for the library's own.
  Problem problem;
};

/// Sizes around each threshold, each with a seeded draw of type, reduction, root and alignment; and
/// the same for values of each parameter other than its preset. A null algorithm stands for `auto`.
std::vector<Trial> trials_of(const Library& library, Collective collective,
                             const Algorithm* algorithm, int ranks);

/// Collective. Makes the calls one after another, with nothing to separate them, and throws
/// RunError at the first wrong result. Returns the algorithms that ran, each between newlines.
std::string run_trials(Comm& comm, const std::vector<Trial>& trials);

}  // namespace shmsim::test
