// Puts one explanation into words. The terminal and the page show the same description.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

struct Fact {
  std::string_view label;
  std::vector<std::string> lines;
};

/// A line of the table that adds the parts of the critical path up to the latency.
struct TermLine {
  std::string_view name;
  std::string us;
  std::optional<double> share;  ///< Of the critical path.
  std::string note;
};

struct Description {
  std::vector<Fact> what_runs;
  std::vector<Fact> path;
  std::vector<TermLine> terms;
  std::vector<Fact> contention;

  std::string bottleneck;  ///< Names the largest part of the critical path.
  std::string_view cause;  ///< What takes the time in such a part.
  /// The labels of the facts that bear on that part.
  std::array<std::string_view, 2> evidence;
};

Description description_of(const Explanation& explanation);

/// The description as text for a terminal.
std::string describe(const Explanation& explanation);

}  // namespace shmsim
