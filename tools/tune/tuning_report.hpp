// Turns the results of a search into the report of `tune`.
#pragma once

#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/tune/search.hpp"

namespace shmsim {

/// Gives a row for each size at each configuration, with the winner as its algorithm. If there are
/// many rows, the table format has a line for each series instead. A table ends with the speedups
/// and the worst anomalies. At least one series must have been tuned.
Report report_of(const TuningResult& found, Format format);

}  // namespace shmsim
