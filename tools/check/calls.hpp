// The calls that a schedule makes, one after the other with nothing to separate them.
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
  /// Collective. Throws RunError at a wrong result. Returns whether the algorithm that is on trial
  /// took the call itself.
  std::function<bool(Comm&)> make;
};

std::vector<CheckedCall> draw_calls(const ResolvedCase& resolved, const Draws& draws,
                                    std::uint64_t seed);

}  // namespace shmsim
