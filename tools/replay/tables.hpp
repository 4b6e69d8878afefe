// Predictions as tables.
#pragma once

#include "shmsim/tools/replay/prediction.hpp"
#include "shmsim/tools/report/page.hpp"
#include "shmsim/tools/report/range_notes.hpp"

namespace shmsim {

/// Computation is taken from the recording, so only the rest of a total has a range.
inline constexpr std::string_view replay_range = "Range of the time in MPI and stalls";

/// A table rounds to microseconds, while CSV and JSON keep nanoseconds.
GridValue seconds_cell(double seconds, Format format);

Grid totals_of(const std::vector<Prediction>& predictions, Format format);
/// The columns `low_s` and `high_s`, which are the range of `total_s`.
Grid ranges_of(const std::vector<RangedTime>& totals, Format format);
/// The columns `stalled_s` and `memory_bytes`, and outside a table what was recorded.
Grid memory_traffic_of(const Recording& recorded, const std::vector<Prediction>& predictions,
                       Format format);
Grid calls_of(const Prediction& prediction, Format format);
Grid matrix_of(const TrafficMatrix& traffic, Format format);
/// The prediction must have been made with `ReplayOptions::explained`.
Grid activities_of(const Prediction& prediction, Format format);
Grid busiest_links_of(const Prediction& prediction);
/// A paragraph that says that bandwidth is the bottleneck, or nothing if it is not.
std::string bandwidth_verdict(const Prediction& prediction);

/// A page that still lacks the view of each row.
Page replay_page(const Recording& recorded, std::string heading, Grid rows,
                 const std::vector<RangedTime>& totals);
JobView job_view_of(const ResolvedCase& resolved, const Prediction& prediction);

}  // namespace shmsim
