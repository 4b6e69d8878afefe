// Predictions as tables.
#pragma once

#include "shmsim/tools/replay/prediction.hpp"
#include "shmsim/tools/report/page.hpp"

namespace shmsim {

/// A table rounds to microseconds, while CSV and JSON keep nanoseconds.
Cell seconds_cell(double seconds, Format format);

Grid totals_of(const std::vector<Prediction>& predictions, Format format);
Grid calls_of(const Prediction& prediction, Format format);
Grid matrix_of(const TrafficMatrix& traffic, Format format);
/// The prediction must have been made with `ReplayOptions::explained`.
Grid activities_of(const Prediction& prediction, Format format);
Grid busiest_links_of(const Prediction& prediction);

JobView job_view_of(const Recording& recorded, const ResolvedCase& resolved,
                    const Prediction& prediction, std::string title);

}  // namespace shmsim
