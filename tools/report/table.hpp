// Results for people to read.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/report/columns.hpp"

namespace shmsim {

/// Three significant digits, and all that come before the point.
std::string short_number(double value);

/// A cell as a table shows it.
std::string text_in(const Column& column, const Result& row);

/// Whether the cell is empty, or a detail at its default.
bool goes_without_saying(const Column& column, const Result& row);

struct Captions {
  std::string heading;              ///< The machines, and what all cases share.
  std::vector<std::string> labels;  ///< What tells each case from the others.
  std::string footer;               ///< How far such cases have been validated.
};

/// There is at least one result.
Captions captions_of(const std::vector<Result>& results);

/// What all rows share goes in a heading. Several algorithms stand side by side, with a star on the
/// fastest; fall-backs and notes become footnotes. There is at least one result.
std::string format_table(const std::vector<Result>& results);

}  // namespace shmsim
