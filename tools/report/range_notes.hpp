// What the output says about ranges: their evidence, and which comparisons they leave open.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/tools/report/ranges.hpp"

namespace shmsim {

/// Whether the machine is calibrated, and how its parameters were obtained. Empty for a native run.
std::string calibration_note(const ResolvedCase& resolved);

/// A case's predicted time and its range, in any one unit.
struct RangedTime {
  const ResolvedCase* resolved = nullptr;
  double time = 0;
  TimeRange range;
};

/// Leaves out the results that have no range.
std::vector<RangedTime> ranged_times(const std::vector<Result>& results);

/// Cases that differ only in their machine or library. Each is the fastest among its algorithms,
/// since those share most of their error and are not told apart by ranges.
struct Contest {
  const ResolvedCase* fastest = nullptr;
  std::vector<const ResolvedCase*> tied;  ///< The others whose range overlaps the fastest one's.
  std::string name_of_fastest;            ///< Its machine or library, or both if both differ.
};

/// The contests with at least two cases.
std::vector<Contest> contests_of(const std::vector<RangedTime>& times);

/// A line for each distinct range, with its evidence, and one on the contests that have ties.
/// `subject` is what the lines call the range.
std::vector<std::string> range_notes(const std::vector<RangedTime>& times,
                                     std::string_view subject = "Range");

/// The same as one text.
std::string range_lines(const std::vector<RangedTime>& times, std::string_view subject = "Range");

}  // namespace shmsim
