// The content of the HTML page of `--report`. The scripts in web/ draw it, and choose their charts
// by the columns of its rows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/tools/report/call_timeline.hpp"
#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

struct TitledGrid {
  std::string title;
  Grid grid;
};

/// What a command found, in the words and figures that it prints.
struct Answer {
  std::string headline;
  std::string details;
  std::vector<TitledGrid> tables;
};

/// What the page shows of a case besides its row.
struct JobView {
  std::shared_ptr<const Machine> machine;
  std::shared_ptr<const Placement> placement;
  /// The algorithm that ran, with its parameters, and whether it is another than the one named.
  std::string ran;
  bool substituted = false;
  /// The share of the time for which each link or lock is busy, by name.
  std::map<std::string, double> loads;
  std::optional<Explanation> explanation;
  std::optional<CallTimeline> timeline;
  std::string why_no_timeline;  ///< Empty if the case was only left out for lack of room.
  // These are filled only for a replay.
  Grid calls;
  Grid activities;
};

struct Page {
  std::string heading;         ///< The machines, and what all cases share.
  std::string expected_error;  ///< The ranges, and the evidence for them.
  Answer answer;               ///< If it is empty, the page compares the rows by itself.
  Grid rows;
  std::vector<JobView> views;  ///< One for each row.
  std::optional<std::size_t> opening_row;
  std::vector<std::size_t> worst_rows;  ///< Those with the largest errors, for `validate`.
  /// The column with the time that the command minimised, if it did.
  std::string objective_column;
  std::vector<std::vector<double>> traffic;  ///< The bytes from each rank to each, for a replay.
};

/// `rows` must have a row for each result. A limited number of cases are simulated again to get
/// their timelines: first those in `preferred`, and then the fastest among their alternatives.
Page page_of(const std::vector<Result>& results, Grid rows,
             const std::vector<std::size_t>& preferred = {});

/// Adds an explanation and the loads that it found to a view.
void add_explanation(JobView& view, Explanation explanation);

}  // namespace shmsim
