// The rows of delimited text, as spreadsheets save it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/lines.hpp"

namespace shmsim {

/// A comma can be part of a number, so the others come first.
inline constexpr std::string_view sheet_delimiters = "\t;|,";

struct SheetRow {
  Lines start;                     ///< At its first line.
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.
  std::size_t width = 0;           ///< With those.

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  /// It starts with `#`, but not with a formula's error such as `#N/A`.
  bool is_comment() const;
};

/// Of one line, as in `SheetRow`. None if a quotation mark is left open.
std::vector<std::string> cells_of(std::string_view line, char delimiter);

/// Visits the rows after the present line that are not empty, while `visit` returns true. Cells are
/// quoted as in RFC 4180, and spaces in a row are one delimiter. Puts the row's line before any
/// InputError, its own or the visitor's.
void for_each_row(Lines lines, char delimiter, const std::function<bool(SheetRow&)>& visit);

}  // namespace shmsim
