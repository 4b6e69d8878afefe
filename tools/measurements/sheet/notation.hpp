// Numbers as spreadsheets of any country save them.
#pragma once

#include <optional>
#include <string_view>

namespace shmsim {

/// Whether a sheet writes 1,234.5 or 1.234,5.
class Notation {
 public:
  explicit Notation(char delimiter) : usual_mark_(delimiter == ';' ? ',' : '.') {}

  /// Learns from a number that can be read in one way only.
  void observe(std::string_view number);

  /// Throws InputError if the text is not a number, or could be either of two.
  double read(std::string_view number) const;
  /// For what is usually whole, so that 65.536 is not taken for a fraction without evidence.
  double read_count(std::string_view number) const;

 private:
  char usual_mark_;
  std::optional<char> decimal_mark_;
};

}  // namespace shmsim
