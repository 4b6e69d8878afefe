// The lines of a text file, and the words of a line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shmsim {

inline constexpr std::string_view byte_order_mark = "\uFEFF";

/// Iterates over lines that end in LF, CRLF or CR. A copy continues from the same line.
class TextLines {
 public:
  /// `source` names the file in messages. Both strings must outlive this object.
  TextLines(std::string_view text, std::string_view source) : rest_(text), source_(source) {}

  /// Advances to the next line, which is line 1 on the first call. Returns false at the end.
  bool next();

  std::string_view line() const { return line_; }
  /// `FILE:LINE`
  std::string origin() const;

 private:
  std::string_view rest_;
  std::string_view source_;
  std::string_view line_;
  int number_ = 0;
};

/// Trims the text, and replaces no-break spaces, as in text pasted from a web page, by plain ones.
std::string normalise_spaces(std::string_view text);

/// Splits a line at spaces and tabs.
std::vector<std::string_view> words_of(std::string_view line);

}  // namespace shmsim
