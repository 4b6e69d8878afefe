// Extracts the block of numbers from a sheet that holds a matrix.
#pragma once

#include "shmsim/tools/measurements/sheet/notation.hpp"
#include "shmsim/tools/measurements/sheet/rows.hpp"

namespace shmsim {

struct SheetMatrix {
  /// Titles, comments, an empty margin, and a row and a column of labels have been removed.
  std::vector<SheetRow> rows;
  Notation notation;
  /// The matrix exceeds the limit on rows or columns, and `rows` may be incomplete.
  bool is_too_large = false;
};

/// The rows refer to `text` and `source`. Throws InputError.
SheetMatrix matrix_in(std::string_view text, std::string_view source, std::size_t max_side);

}  // namespace shmsim
