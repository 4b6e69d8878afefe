// Values as users type them. Every parser throws InputError.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

namespace shmsim {

std::string_view trim(std::string_view text);

/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string lower_case(std::string_view text);

std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max);

/// A finite number.
double parse_number(std::string_view text);

/// `on`, `true`, `yes` or `1`, and their opposites.
bool parse_switch(std::string_view text);

/// `4096`, `4K`, `4KB` or `4KiB`. As in the MPI libraries, every prefix is a power of 1024.
std::size_t parse_size(std::string_view text);

/// The shortest exact form that `parse_size` reads back: `100`, `4K`, `1M`.
std::string format_size(std::size_t bytes);

/// "1 rank", "8 ranks", "2 processes".
std::string counted(std::integral auto count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}{}", count, noun, noun.ends_with('s') ? "es" : "s");
}

/// The candidate that `text` most likely misspells, or nothing if none is close.
std::string_view nearest(std::string_view text, const std::vector<std::string_view>& candidates);

/// Throws "unknown <what> 'text'; did you mean ...? Choices: ...".
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view text,
                                 const std::vector<std::string_view>& choices);

/// The position of `text` among `choices`, whatever its letter case.
std::size_t parse_choice(std::string_view what, std::string_view text,
                         const std::vector<std::string_view>& choices);

/// Returns the name of each item. The names are views, which are valid only as long as the items.
template <class Items, class Name>
std::vector<std::string_view> names_of(const Items& items, Name name) {
  std::vector<std::string_view> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(std::invoke(name, item));
  return names;
}

/// The item whose `name` is `text`, whatever its letter case.
template <class Items>
const auto& parse_item(std::string_view what, std::string_view text, const Items& items) {
  const auto name = [](const auto& item) -> std::string_view { return item.name; };
  return items[parse_choice(what, text, names_of(items, name))];
}

/// For an enumeration with a table of names in the order of its values.
template <class Enum, class Names>
Enum parse_enum(std::string_view what, std::string_view text, const Names& names) {
  return static_cast<Enum>(parse_choice(what, text, {names.begin(), names.end()}));
}

template <class Enum, class Names>
constexpr std::string_view name_of(Enum value, const Names& names) {
  return names[static_cast<std::size_t>(value)];
}

}  // namespace shmsim
