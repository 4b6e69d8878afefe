// Predictions as tables.
#pragma once

#include "shmsim/tools/replay/prediction.hpp"
#include "shmsim/tools/report/page.hpp"

namespace shmsim {

/// A table rounds to microseconds, while CSV and JSON keep nanoseconds.
GridValue seconds_cell(double seconds, Format format);

Grid totals_of(const std::vector<Prediction>& predictions, Format format);
Grid calls_of(const Prediction& prediction, Format format);
Grid matrix_of(const TrafficMatrix& traffic, Format format);
/// The prediction must have been made with `ReplayOptions::explained`.
Grid activities_of(const Prediction& prediction, Format format);
Grid busiest_links_of(const Prediction& prediction);

/// A page that still lacks the view of each row.
Page replay_page(const Recording& recorded, std::string heading, Grid rows);
JobView job_view_of(const ResolvedCase& resolved, const Prediction& prediction);

}  // namespace shmsim
