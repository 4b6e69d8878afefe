#include "shmsim/base/text_lines.hpp"

#include "support/catch.hpp"

using namespace shmsim;

TEST_CASE("lines are numbered the same with any line ending") {
  const std::string text = GENERATE("a\n\nb c\n", "a\r\n\r\nb c", "a\r\rb c\r",
                                    "a\n\r\n\xEF\xBB\xBF"
                                    "b c\r\n");
  std::vector<std::string> seen;
  for (TextLines lines(text, "f"); lines.next();) {
    seen.push_back(lines.origin() + ' ' + std::string(lines.line()));
  }
  CHECK(seen == std::vector<std::string>{"f:1 a", "f:2 ", "f:3 b c"});
}

TEST_CASE("words are split at spaces and tabs") {
  const std::string line = normalise_spaces("\u00A0 4\u202Fµs\t\tlong ");
  CHECK(words_of(line) == std::vector<std::string_view>{"4", "µs", "long"});
  CHECK(words_of(" \t").empty());
}
