// Delimited text, and the numbers in it, as spreadsheets of any country save them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shmsim {

inline constexpr std::string_view sheet_delimiters = ",;\t|";

struct SheetRow {
  std::string origin;              ///< `FILE:LINE`
  std::vector<std::string> cells;  ///< Trimmed, and without the empty ones at the end.

  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

/// Trimmed, and with plain spaces for the no-break ones of text that was pasted from a page.
std::string tidy(std::string text);

/// Whichever way the lines end.
std::vector<std::string_view> lines_of(std::string_view text);

/// Cells are quoted as in RFC 4180. Nothing if a quote is left open.
std::optional<std::vector<std::string>> cells_of(std::string_view line, char delimiter);

/// The rows from line `first` on, counting from 0, empty ones included. Throws InputError.
std::vector<SheetRow> rows_of(const std::vector<std::string_view>& lines, std::size_t first,
                              char delimiter, std::string_view source);

/// Whether a sheet writes 1,234.5 or 1.234,5.
class Notation {
 public:
  explicit Notation(char delimiter) : usual_mark_(delimiter == ';' ? ',' : '.') {}

  /// Learns from a number that can be read in one way only.
  void observe(std::string_view number);

  /// Throws InputError if the text is not a number, or could be either of two.
  double read(std::string_view number) const;

 private:
  char usual_mark_;
  std::optional<char> decimal_mark_;
};

}  // namespace shmsim
