// What a core-to-core matrix tells a fit.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/calibrate/datum.hpp"
#include "shmsim/tools/measurements/records.hpp"

namespace shmsim {

/// The median of each distance, as the latency of a line. Adds a note if the matrix does not look
/// like the topology, and throws InputError if it has another size.
std::vector<Datum> data_of(const LatencyMatrix& matrix, const Machine& machine,
                           std::vector<std::string>& notes);

}  // namespace shmsim
