// The block of numbers in a sheet that holds a matrix.
#pragma once

#include "shmsim/tools/measurements/sheet/notation.hpp"
#include "shmsim/tools/measurements/sheet/rows.hpp"

namespace shmsim {

struct SheetMatrix {
  /// Without titles, comments, a margin, and a row and a column of labels.
  std::vector<SheetRow> rows;
  Notation notation;
  /// There are more rows or columns than the limit, and `rows` are only the first.
  bool is_too_large = false;
};

/// The rows refer to `text` and `source`. Throws InputError.
SheetMatrix matrix_in(std::string_view text, std::string_view source, std::size_t max_side);

}  // namespace shmsim
