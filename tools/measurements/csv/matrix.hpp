// Extracts the block of numbers from a file that holds a matrix.
#pragma once

#include "shmsim/tools/measurements/csv/number_format.hpp"
#include "shmsim/tools/measurements/csv/rows.hpp"

namespace shmsim {

struct CsvMatrix {
  /// Titles, comments, an empty margin, and a row and a column of labels have been removed.
  std::vector<CsvRow> rows;
  NumberFormat number_format;
  /// The matrix exceeds the limit on rows or columns, and `rows` may be incomplete.
  bool is_too_large = false;
};

/// The rows refer to `text` and `source`. Throws InputError.
CsvMatrix matrix_in(std::string_view text, std::string_view source, std::size_t max_side);

}  // namespace shmsim
