// The lines of a text file, and the words of a line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shmsim {

/// Goes through a text, whichever way its lines end. A copy goes on from the same line.
class Lines {
 public:
  /// `source` names the file in messages. Both outlive this.
  Lines(std::string_view text, std::string_view source) : rest_(text), source_(source) {}

  /// Moves to the next line, which at first is line 1. False at the end.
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

/// Trimmed, and with plain spaces for the no-break ones of text that was pasted from a page.
std::string tidy(std::string_view text);

/// What lies between spaces and tabs.
std::vector<std::string_view> words_of(std::string_view line);

}  // namespace shmsim
