// Decision tables. docs/libraries.md gives the format; this is a table of two rules:
//
//   ranks=..3 commutative -> linear, 32 binary, 4K chain:fanout=1
//   binomial
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/call.hpp"

namespace shmsim {

/// The values of a library's own variables, which rules may test and use as bounds.
using VariableValues = std::map<std::string, std::string, std::less<>>;

/// Tests that must all hold.
class Condition {
 public:
  /// Throws InputError.
  Condition(std::string_view text, const VariableValues& variables);

  bool holds(const Shape& shape) const;

  /// In words, one for each test: "16 to 31 ranks", "a commutative operation".
  std::vector<std::string> phrases() const;

 private:
  struct Test {
    std::size_t property;
    std::size_t low;
    std::size_t high;
  };

  void add(std::string_view test, const VariableValues& variables);

  std::vector<Test> tests_;
  // Tests of variables are evaluated once. This keeps their text for `phrases`.
  std::vector<std::string> variable_tests_;
  bool variables_agree_ = true;
};

/// Under a condition, an algorithm for each range of sizes.
struct Rule {
  struct Band {
    std::size_t from_bytes;
    std::string algorithm;  ///< As a user would type it.
  };

  Condition condition;
  std::vector<Band> bands;  ///< The first is from 0 bytes.

  std::size_t band_of(std::size_t bytes) const;

  /// Describes the calls that a band covers: "16 to 31 ranks and up to 63 bytes".
  std::string phrase(std::size_t band) const;
};

/// Parses one rule from each line. A line that ends in a comma or `->` continues. Throws
/// InputError.
std::vector<Rule> parse_rules(std::string_view text, const VariableValues& variables);

}  // namespace shmsim
