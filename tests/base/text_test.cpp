#include "shmsim/base/text.hpp"

#include <random>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/units.hpp"
#include "support/catch.hpp"

using namespace shmsim;

TEST_CASE("sizes are read as people type them") {
  CHECK(parse_size("0") == 0);
  CHECK(parse_size("4096") == 4096);
  CHECK(parse_size(" 4k ") == 4096);
  CHECK(parse_size("4 KB") == 4096);
  CHECK(parse_size("1MiB") == mib);
  CHECK(parse_size("8B") == 8);
}

TEST_CASE("what is not a size is refused") {
  const auto* text =
      GENERATE("", "K", "-1", "1.5K", "4X", "4Ki", "1e3", "99999999999999999999", "9999999999999G");
  CHECK_THROWS_AS(parse_size(text), InputError);
}

TEST_CASE("a formatted size reads back") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const std::size_t bytes = (random() % 5000) << (random() % 32);
    REQUIRE(parse_size(format_size(bytes)) == bytes);
  }
}

TEST_CASE("numbers must be whole, in range, or finite") {
  CHECK(parse_integer(" 16", 1, 16) == 16);
  CHECK_THROWS_AS(parse_integer("17", 1, 16), InputError);
  CHECK_THROWS_AS(parse_integer("1.0", 1, 16), InputError);
  CHECK(parse_number("2.5e1") == 25);
  CHECK_THROWS_AS(parse_number("inf"), InputError);
  CHECK_THROWS_AS(parse_number("nan"), InputError);
}

TEST_CASE("an unknown choice lists the valid ones and suggests the nearest") {
  CHECK(parse_choice("colour", "Green", {"red", "green"}) == 1);
  CHECK_THROWS_WITH(parse_choice("colour", "gren", {"red", "green"}),
                    "unknown colour 'gren'; did you mean 'green'? Choices: red, green");
  CHECK_THROWS_WITH(parse_choice("colour", "purple", {"red", "green"}),
                    "unknown colour 'purple'. Choices: red, green");
}
