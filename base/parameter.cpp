#include "shmsim/base/parameter.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// The sets that users type are lists of conditions, and an empty list always holds.
constexpr std::string_view empty_set = "always";

std::size_t parse_word_set(std::string_view text, const std::vector<std::string_view>& words) {
  std::size_t mask = 0;
  if (lower_case(trim(text)) == empty_set) return mask;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) mask |= std::size_t{1} << parse_choice("condition", word, words);
  }
  return mask;
}

std::string format_word_set(std::size_t mask, const std::vector<std::string_view>& words) {
  std::vector<std::string_view> members;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if ((mask >> index & 1) != 0) members.push_back(words[index]);
  }
  return members.empty() ? std::string(empty_set) : fmt::to_string(fmt::join(members, " "));
}

}  // namespace

std::vector<std::string_view> Parameter::word_list() const {
  return words.empty() ? std::vector<std::string_view>() : split(words, '|');
}

double Parameter::parse(std::string_view text) const {
  if (kind != Kind::real) return static_cast<double>(parse_whole(text));
  const double value = parse_number(text);
  check(value);
  return value;
}

std::size_t Parameter::parse_whole(std::string_view text) const {
  switch (kind) {
    case Kind::number: {
      const std::size_t value = parse_size(text);
      if (value >= min && value <= max) return value;
      throw InputError("{} is not from {} to {}", trim(text), format_size(min), format_size(max));
    }
    case Kind::count:
      return parse_integer(text, static_cast<std::int64_t>(min), static_cast<std::int64_t>(max));
    case Kind::flag: return parse_switch(text) ? 1 : 0;
    case Kind::word: return parse_choice(name, text, word_list());
    case Kind::word_set: return parse_word_set(text, word_list());
    default: throw RunError("the parameter {} is not a whole number", name);
  }
}

void Parameter::check(double value) const {
  const bool is_real = kind == Kind::real;
  const Range valid = is_real ? range : Range{static_cast<double>(min), static_cast<double>(max)};
  const bool is_within = value >= valid.min && value <= valid.max;  // False for NaN.
  if (!is_within) throw InputError("{} is not from {} to {}", value, valid.min, valid.max);
  if (!is_real && value != std::floor(value)) throw InputError("{} is not a whole number", value);
}

std::string Parameter::format(double value) const {
  switch (kind) {
    case Kind::number: return format_size(static_cast<std::size_t>(value));
    case Kind::flag: return value != 0 ? "on" : "off";
    case Kind::word: return std::string(word_list().at(static_cast<std::size_t>(value)));
    case Kind::word_set: return format_word_set(static_cast<std::size_t>(value), word_list());
    default: return fmt::format("{}", value);
  }
}

std::string join_words(std::span<const std::string_view> names) {
  return fmt::to_string(fmt::join(names, "|"));
}

}  // namespace shmsim
