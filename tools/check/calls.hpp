// The calls that a schedule makes. They run back to back, with no barrier between them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/tools/check/schedule.hpp"

namespace shmsim {

struct CheckedCall {
  std::string description;
  std::size_t bytes;
  /// All ranks must call this. Throws RunError on a wrong result. Returns whether the algorithm
  /// under test ran the call itself, without a fall-back.
  std::function<bool(Comm&)> make;
};

std::vector<CheckedCall> draw_calls(const ResolvedCase& resolved, const AllowedValues& allowed,
                                    std::uint64_t seed);

}  // namespace shmsim
