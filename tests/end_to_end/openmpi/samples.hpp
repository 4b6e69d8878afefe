// The calls on which shmsim is compared with Open MPI.
#pragma once

#include <vector>

#include "support/recorder.hpp"

namespace shmsim::test {

/// The sizes on both sides of each power of two, where the tables change, with the roots in turn.
/// No rank's buffer is larger than `room`.
inline std::vector<Sample> samples(Collective collective, int ranks, std::size_t room) {
  constexpr std::size_t element = sizeof(std::int32_t);
  if (collective == Collective::barrier) return {{collective, ranks, 0}};
  const bool has_blocks = collective >= Collective::gather && collective <= Collective::alltoall;
  const std::size_t largest = has_blocks ? room / ranks : room;
  const std::size_t unit = scatters_result(collective) ? ranks * element : element;
  std::vector<Sample> found;
  for (std::size_t power = element; power <= largest; power *= 2) {
    for (const std::size_t bytes : {round_up(power, unit) - unit, round_up(power, unit)}) {
      if (bytes > largest || (!found.empty() && bytes <= found.back().bytes)) continue;
      found.push_back({collective, ranks, bytes, static_cast<int>(found.size() % ranks)});
    }
  }
  return found;
}

}  // namespace shmsim::test
