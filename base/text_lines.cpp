#include "shmsim/base/text_lines.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"

namespace shmsim {

bool TextLines::next() {
  if (rest_.empty()) return false;
  const auto is_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  line_ = {rest_.begin(), std::ranges::find_if(rest_, is_end)};
  rest_.remove_prefix(line_.size());
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++number_;

  // Files that were joined with `cat` can have a byte-order mark in the middle.
  if (line_.starts_with(byte_order_mark)) line_.remove_prefix(byte_order_mark.size());
  return true;
}

std::string TextLines::origin() const {
  return fmt::format("{}:{}", source_, number_);
}

std::string normalise_spaces(std::string_view text) {
  const auto is_ascii = [](unsigned char letter) { return letter < 0x80; };
  if (std::ranges::all_of(text, is_ascii)) return std::string(trim(text));
  std::string plain;
  while (!text.empty()) {
    std::size_t space_bytes = 0;
    for (const std::string_view space : {"\u00A0", "\u202F"}) {
      if (text.starts_with(space)) space_bytes = space.size();
    }
    plain += space_bytes > 0 ? ' ' : text.front();
    text.remove_prefix(std::max<std::size_t>(space_bytes, 1));
  }
  return std::string(trim(plain));
}

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

}  // namespace shmsim
