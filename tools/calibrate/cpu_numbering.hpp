// Finds which hardware thread each row of a core-to-core matrix belongs to.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/tools/measurements/records.hpp"

namespace shmsim {

using LatenciesByDistance = std::map<Level, std::vector<double>>;

/// Groups the matrix's latencies by distance. Its rows are in the order of the system's CPU
/// numbers, which depend on the firmware, so a preset or a synthetic topology cannot know them.
/// This picks the common numbering that fits the latencies best, and adds a note if that is not the
/// topology's own. Throws InputError if none fits, or if two fit and disagree.
LatenciesByDistance latencies_by_distance(const LatencyMatrix& matrix, const Machine& machine,
                                          std::vector<std::string>& notes);

}  // namespace shmsim
