// Formats results as a text table.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/report/columns.hpp"

namespace shmsim {

/// Formats with three significant digits, but keeps all digits before the decimal point.
std::string short_number(double value);

/// A cell as a table shows it.
std::string text_in(const Column& column, const Result& row);

/// Whether the cell is empty, or a detail at its default.
bool is_empty_or_default(const Column& column, const Result& row);

/// Whether another algorithm ran than the one named, after a fall-back or by the library's choice.
bool substituted(const Result& row);

/// The index of the fastest case in each group of cases that differ only in their algorithm. There
/// must be at least one result.
std::vector<std::size_t> fastest_cases(const std::vector<Result>& results);

struct Captions {
  std::string heading;              ///< The machines, and what all cases share.
  std::vector<std::string> labels;  ///< For each case, what distinguishes it from the others.
  std::string footer;               ///< The ranges, and the evidence for them.
};

/// There must be at least one result. The heading and the labels leave out the column `omitted`.
Captions captions_of(const std::vector<Result>& results, std::string_view omitted = {});

/// Values that all rows share go in a heading. Several algorithms are shown side by side, with a
/// star on the fastest. Fall-backs and notes become footnotes. There must be at least one result.
std::string format_table(const std::vector<Result>& results);

}  // namespace shmsim
