// Parses numbers as spreadsheets save them in any locale.
#pragma once

#include <optional>
#include <string_view>

namespace shmsim {

/// Whether a file writes 1,234.5 or 1.234,5.
class NumberFormat {
 public:
  explicit NumberFormat(char delimiter) : usual_mark_(delimiter == ';' ? ',' : '.') {}

  /// Learns the decimal mark from the number, if it is unambiguous.
  void observe(std::string_view number);

  /// Throws InputError if the text is not a number, or is ambiguous.
  double read(std::string_view number) const;
  /// Reads a number that is usually whole. Unless the decimal mark is known, 65.536 is refused as
  /// ambiguous instead of being read as a fraction.
  double read_count(std::string_view number) const;

 private:
  char usual_mark_;
  std::optional<char> decimal_mark_;
};

}  // namespace shmsim
