// Finds which hardware thread each row of a core-to-core matrix belongs to.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/tools/measurements/records.hpp"

namespace shmsim {

using LatenciesByDistance = std::map<Level, std::vector<double>>;

/// Rows are in the order of the system's CPU numbers. Those depend on the firmware, so a preset or
/// a synthetic topology cannot know them. This takes the usual numbering that suits the latencies
/// best, with a note if it is not the topology's own. Throws InputError if none suits them, or if
/// two do and disagree.
LatenciesByDistance latencies_by_distance(const LatencyMatrix& matrix, const Machine& machine,
                                          std::vector<std::string>& notes);

}  // namespace shmsim
