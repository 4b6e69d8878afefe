// A named value that users can set. Algorithms, benchmarks, libraries, machines, networks and
// scenarios each have a table of these, from which come their parsing, range checks and listings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace shmsim {

enum class Collective : std::uint8_t;

struct Parameter {
  enum class Kind : std::uint8_t {
    number,     ///< A whole number from `min` to `max`, which may have a unit, as in `4K`.
    count,      ///< The same without a unit.
    real,       ///< A number within `range`.
    flag,       ///< `on` or `off`. Its value is 1 or 0.
    word,       ///< One of `words`. Its value is the word's index.
    word_set,   ///< Some of `words` with spaces between them, or `always` for none. It is a bit
                ///< mask.
    algorithm,  ///< The algorithm for the collective `step`: `auto`, or `NAME[/KEY=VALUE...]`.
    text,       ///< Any other text. Like `algorithm`, it is parsed by the owner of the table.
  };
  struct Range {
    double min = 0;
    double max = 0;
  };

  std::string_view name;
  std::string_view help;
  /// The default value, as a user would type it. Empty if there is none, or if it is kept
  /// elsewhere.
  std::string_view preset;
  Kind kind = Kind::number;
  std::size_t min = 0;
  std::size_t max = std::numeric_limits<std::int32_t>::max();
  std::string_view words;  ///< Separated by `|`.
  Collective step{};
  Range range;

  std::vector<std::string_view> word_list() const;

  // These throw InputError if the value is not valid.

  double parse(std::string_view text) const;
  /// The exact form of `parse`, for every kind of number except `real`.
  std::size_t parse_whole(std::string_view text) const;
  void check(double value) const;

  /// The value as a user would type it.
  std::string format(double value) const;
};

std::string join_words(std::span<const std::string_view> names);

/// The `words` of a parameter whose values are those of an enumeration with these names.
template <const auto& names>
std::string_view words_from() {
  static const std::string words = join_words(names);
  return words;
}

/// A parameter whose value is kept in an `Owner`.
template <class Owner>
struct FieldOf : Parameter {
  double (*get)(const Owner&) = nullptr;
  void (*set)(Owner&, double value) = nullptr;  ///< The value must be valid.
};

/// Binds a parameter to a number, `bool` or enumeration in `Owner`. `path` is the chain of member
/// pointers that leads to it.
template <class Owner, auto... path>
FieldOf<Owner> field_at(const Parameter& parameter) {
  const auto get = [](const Owner& owner) { return static_cast<double>((owner.*....*path)); };
  const auto set = [](Owner& owner, double value) {
    auto& member = (owner.*....*path);
    using Member = std::remove_reference_t<decltype(member)>;
    if constexpr (std::is_floating_point_v<Member>) {
      member = value;
    } else {
      member = static_cast<Member>(static_cast<std::size_t>(value));
    }
  };
  return {parameter, get, set};
}

/// The row of a table of parameters that has exactly this name, or null.
template <class Table>
const typename Table::value_type* find_named(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Parameter::name);
  return found != table.end() ? &*found : nullptr;
}

}  // namespace shmsim
