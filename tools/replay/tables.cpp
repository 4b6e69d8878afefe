#include "shmsim/tools/replay/tables.hpp"

#include <fmt/ranges.h>

namespace shmsim {
namespace {

constexpr std::size_t links_listed = 5;
/// Bandwidth is a bottleneck if computation waits for it during this share of the run.
constexpr double least_stalled_share = 0.1;
/// A link that is busy for less than this share of the stalls did not cause them.
constexpr double least_saturation = 0.75;
/// A page with more cells is slow to open.
constexpr std::size_t most_ranks_in_a_map = 512;

GridValue integer(auto value) {
  return static_cast<std::int64_t>(value);
}

GridValue percent(double share) {
  return Figure{fmt::format("{:.1f}%", 100 * share)};
}

GridValue bytes_cell(double bytes, Format format) {
  if (format != Format::table) return integer(bytes);
  for (const auto& [unit, letter] : {std::pair(gib, 'G'), {mib, 'M'}, {kib, 'K'}}) {
    const double units = bytes / static_cast<double>(unit);
    if (units >= 1) return Figure{fmt::format("{:.0f}{}", units, letter)};
  }
  return Figure{fmt::format("{:.0f}", bytes)};
}

}  // namespace

GridValue seconds_cell(double seconds, Format format) {
  return format == Format::table ? Figure{fmt::format("{:.6f}", seconds)}
                                 : with_decimals(seconds, 9);
}

Grid totals_of(const std::vector<Prediction>& predictions, Format format) {
  Grid grid{{"total_s", "compute_s", "mpi_s", "imbalance_s"}};
  for (const Prediction& one : predictions) {
    std::vector<GridValue>& row = grid.rows.emplace_back();
    for (const double seconds : {one.total_s, one.compute_s, one.mpi_s, one.imbalance_s}) {
      row.push_back(seconds_cell(seconds, format));
    }
  }
  return grid;
}

Grid ranges_of(const std::vector<RangedTime>& totals, Format format) {
  Grid grid{{"low_s", "high_s"}};
  for (const RangedTime& total : totals) {
    grid.rows.push_back(
        {seconds_cell(total.range.low, format), seconds_cell(total.range.high, format)});
  }
  return grid;
}

Grid memory_traffic_of(const Recording& recorded, const std::vector<Prediction>& predictions,
                       Format format) {
  Grid grid{{"stalled_s", "memory_bytes"}};
  for (const Prediction& one : predictions) {
    grid.rows.push_back(
        {seconds_cell(one.stalled_s, format), bytes_cell(one.memory_bytes, format)});
  }
  if (format == Format::table) return grid;
  const StretchTraffic all = recorded.memory_traffic();
  Grid more{{"recorded_moved_bytes", "recorded_touched_bytes"}};
  more.rows.assign(predictions.size(), {integer(all.moved_bytes), integer(all.touched_bytes)});
  return side_by_side(std::move(grid), more);
}

Grid calls_of(const Prediction& prediction, Format format) {
  Grid grid{{"call", "up_to_bytes", "calls", "mpi_s", "imbalance_s", "recorded_s"}};
  const bool explained = std::ranges::max(prediction.activities_s) > 0;
  if (explained) grid.header.emplace_back("ran");
  for (const CallTimes& one : prediction.calls) {
    grid.rows.push_back({one.function, bytes_cell(static_cast<double>(one.bytes), format),
                         integer(one.calls), seconds_cell(one.seconds, format),
                         seconds_cell(one.imbalance_s, format),
                         seconds_cell(one.recorded_s, format)});
    if (explained) grid.rows.back().emplace_back(fmt::to_string(fmt::join(one.ran, " ")));
  }
  return grid;
}

Grid matrix_of(const TrafficMatrix& traffic, Format format) {
  Grid grid{{"from"}};
  for (std::size_t from = 0; from < traffic.size(); ++from) {
    grid.header.push_back(std::to_string(from));
    grid.rows.push_back({integer(from)});
    for (const double bytes : traffic[from]) grid.rows.back().push_back(bytes_cell(bytes, format));
  }
  return grid;
}

Grid activities_of(const Prediction& prediction, Format format) {
  Grid grid{{"activity", "mpi_s", "share"}};
  for (std::size_t index = 0; index < sim::activity_names.size(); ++index) {
    const double seconds = prediction.activities_s[index];
    if (seconds == 0) continue;
    const bool polls = static_cast<sim::Activity>(index) == sim::Activity::compute;
    grid.rows.push_back({std::string(polls ? "failed polls" : sim::activity_names[index]),
                         seconds_cell(seconds, format), percent(seconds / prediction.mpi_s)});
  }
  return grid;
}

Grid busiest_links_of(const Prediction& prediction) {
  std::vector<std::pair<std::string, double>> links(prediction.loads.begin(),
                                                    prediction.loads.end());
  std::ranges::sort(links, {},
                    [](const auto& link) { return std::pair(-link.second, link.first); });
  links.resize(std::min(links.size(), links_listed));
  Grid grid{{"resource", "busy"}};
  for (const auto& [name, load] : links) grid.rows.push_back({name, percent(load)});
  return grid;
}

std::string bandwidth_verdict(const Prediction& prediction) {
  if (prediction.loads.empty() || prediction.stalled_s < least_stalled_share * prediction.total_s) {
    return {};
  }
  const auto& [link, load] = *std::ranges::max_element(
      prediction.loads, {}, [](const auto& entry) { return entry.second; });
  const bool is_saturated = load * prediction.total_s >= least_saturation * prediction.stalled_s;
  return fmt::format(
      "\nBandwidth is the bottleneck: computation waits for its data during {:.0f}% of the "
      "run.\n{}\n",
      100 * prediction.stalled_s / prediction.total_s,
      is_saturated ? fmt::format("The busiest resource is {}, at {:.0f}%.", link, 100 * load)
                   : "No link is saturated: a single core cannot fetch its data faster.");
}

Page replay_page(const Recording& recorded, std::string heading, Grid rows,
                 const std::vector<RangedTime>& totals) {
  Page page{.heading = std::move(heading),
            .expected_error = range_lines(totals, replay_range),
            .rows = std::move(rows)};
  if (recorded.traffic.size() <= most_ranks_in_a_map) page.traffic = recorded.traffic;
  return page;
}

JobView job_view_of(const ResolvedCase& resolved, const Prediction& prediction) {
  return {.machine = resolved.machine,
          .placement = resolved.placement,
          .loads = prediction.loads,
          .calls = calls_of(prediction, Format::json),
          .activities = activities_of(prediction, Format::json)};
}

}  // namespace shmsim
