// Runs one schedule: a simulated job whose calls and pauses are drawn from a seed.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

/// The values from which calls are drawn. For an empty list, the check picks values itself.
struct AllowedValues {
  std::vector<std::size_t> sizes;
  std::vector<int> roots;
  std::vector<Type> types;
  std::vector<Operator> reductions;
};

struct ScheduleResult {
  /// The calls that the algorithm ran itself, without a fall-back.
  std::int64_t calls = 0;
  std::string fault;        ///< The kind of fault. Empty if there is none.
  std::string description;  ///< The call, and then a line for each detail.
};

/// The case gives the machine, library, ranks, operation and algorithm. If the algorithm is named
/// without parameters, other values of each parameter are tried too.
ScheduleResult run_schedule(const ResolvedCase& resolved, const AllowedValues& allowed,
                            std::uint64_t seed);

}  // namespace shmsim
