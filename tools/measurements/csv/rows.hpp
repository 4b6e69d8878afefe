// The rows of delimited text, as spreadsheets save it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/text_lines.hpp"

namespace shmsim {

/// In order of preference. The comma is last, because it can also be part of a number.
inline constexpr std::string_view csv_delimiters = "\t;|,";

struct CsvRow {
  TextLines start;                 ///< The position of the row's first line.
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
  std::size_t width = 0;           ///< The number of cells, including those empty ones.

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  /// Whether the row starts with `#`, other than in a formula's error such as `#N/A`.
  bool is_comment() const;
};

/// Splits one line into cells, as in `CsvRow`. Returns none if a quotation mark is left open.
std::vector<std::string> cells_of(std::string_view line, char delimiter);

/// Visits the non-empty rows after the present line, while `visit` returns true. Cells are quoted
/// as in RFC 4180. If the delimiter is a space, consecutive spaces count as one. Any InputError,
/// including the visitor's, is prefixed with the row's file and line.
void for_each_row(TextLines lines, char delimiter, const std::function<bool(CsvRow&)>& visit);

}  // namespace shmsim
