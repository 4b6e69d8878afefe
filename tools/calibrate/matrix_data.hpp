// Turns a core-to-core latency matrix into measurements for a fit.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/calibrate/data_point.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {

/// Returns the median at each distance, as a measurement of the cache line latency. Adds a note if
/// the matrix does not look like the topology. Throws InputError if it has another size, or if its
/// CPU numbering cannot be determined.
std::vector<DataPoint> data_of(const LatencyMatrix& matrix, const Machine& machine,
                               std::vector<std::string>& notes);

}  // namespace shmsim
