// One job under inspection: a seeded series of calls, in a seeded order of the ranks' steps.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// What the calls are drawn from. An empty list stands for whatever might matter.
struct Draws {
  std::vector<std::size_t> sizes;
  std::vector<int> roots;
  std::vector<Type> types;
  std::vector<Operator> reductions;
};

struct ScheduleResult {
  /// Those that the algorithm itself took, and not a fall-back.
  std::int64_t calls = 0;
  std::string fault;        ///< Its kind. Empty if there is none.
  std::string description;  ///< The call, and then a line for each clue.
};

/// The case gives the machine, the library, the ranks, the operation and the algorithm. An
/// algorithm whose text names no parameters also gets other values of each.
ScheduleResult run_schedule(const ResolvedCase& resolved, const Draws& draws, std::uint64_t seed);

}  // namespace shmsim
