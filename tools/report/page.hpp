// What `--report` shows. The page draws whichever charts the columns of its rows allow.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// One job, from close up.
struct Portrait {
  std::string title;
  std::shared_ptr<const Machine> machine;
  Placement placement;
  /// By name: the share of the time for which a link is busy. Empty for a native run.
  std::map<std::string, double> loads;
  std::string trace;  ///< As `sim::Trace` writes it. Empty for a native run.
  // Of a replay only.
  Grid calls;
  std::vector<std::vector<double>> traffic;
};

struct Page {
  std::string heading;
  Grid rows;
  std::vector<Portrait> portraits;
};

/// Simulates the case again, unless it is a native one.
Portrait portrait_of(const ResolvedCase& resolved, std::string title);

/// With portraits of the cases if they are few, and otherwise of two that stand out. `rows` has one
/// for each result.
Page page_of(const std::vector<Result>& results, Grid rows);

/// One HTML file that needs no other. The remarks are what the command said besides its results.
std::string format_page(const Page& page, std::string_view command,
                        const std::vector<std::string>& remarks);

}  // namespace shmsim
