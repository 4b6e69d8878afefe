// The HTML page of `--report`. It draws every chart for which its rows have the necessary columns.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// The detailed view of one job.
struct JobView {
  std::string title;
  std::shared_ptr<const Machine> machine;
  Placement placement;
  /// The share of the time for which each link is busy, by name. Empty for a native run.
  std::map<std::string, double> loads;
  std::string trace;  ///< As `sim::Trace` writes it. Empty for a native run.
  // These are filled only for a replay.
  Grid calls;
  std::vector<std::vector<double>> traffic;
};

struct Page {
  std::string heading;
  Grid rows;
  std::vector<JobView> job_views;
};

/// Simulates the case again, unless it is a native one.
JobView job_view_of(const ResolvedCase& resolved, std::string title);

/// If there are few cases, the page has a detailed view of each. Otherwise it has views of up to
/// two selected ones. `rows` must have a row for each result.
Page page_of(const std::vector<Result>& results, Grid rows);

/// Returns a self-contained HTML file. `remarks` are the command's messages besides its results.
std::string format_page(const Page& page, std::string_view command,
                        const std::vector<std::string>& remarks);

}  // namespace shmsim
