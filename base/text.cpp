#include "shmsim/base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

struct SizeUnit {
  char prefix;
  std::size_t bytes;
};
constexpr std::array<SizeUnit, 3> size_units{{{'G', gib}, {'M', mib}, {'K', kib}}};

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::optional<std::size_t> bytes_of_unit(std::string_view unit) {
  const std::string typed = lower_case(unit);
  if (typed.empty() || typed == "b") return 1;
  const std::string_view rest = std::string_view(typed).substr(1);
  if (!rest.empty() && rest != "b" && rest != "ib") return std::nullopt;
  for (const auto [prefix, bytes] : size_units) {
    if (typed.front() == std::tolower(prefix)) return bytes;
  }
  return std::nullopt;
}

/// Levenshtein's distance, one row of the table at a time.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max) {
  const auto value = whole_text_as<std::int64_t>(trim(text));
  if (!value || *value < min || *value > max) {
    throw InputError("'{:.80}' is not a whole number from {} to {}", text, min, max);
  }
  return *value;
}

double parse_number(std::string_view text) {
  const auto value = whole_text_as<double>(trim(text));
  if (!value || !std::isfinite(*value)) throw InputError("'{:.80}' is not a finite number", text);
  return *value;
}

bool parse_switch(std::string_view text) {
  return parse_choice("switch", text, {"off", "on", "false", "true", "no", "yes", "0", "1"}) % 2 ==
         1;
}

std::size_t parse_size(std::string_view text) {
  const std::string_view typed = trim(text);
  const std::size_t digits = std::min(typed.find_first_not_of("0123456789"), typed.size());
  const auto count = whole_text_as<std::size_t>(typed.substr(0, digits));
  const auto unit = bytes_of_unit(trim(typed.substr(digits)));
  if (!count || !unit) throw InputError("'{:.80}' is not a size such as 4096, 4K or 1MiB", text);
  if (*count > std::numeric_limits<std::int64_t>::max() / *unit) {
    throw InputError("the size '{}' is too large", text);
  }
  return *count * *unit;
}

std::string format_size(std::size_t bytes) {
  for (const auto unit : size_units) {
    if (bytes > 0 && bytes % unit.bytes == 0) {
      return fmt::format("{}{}", bytes / unit.bytes, unit.prefix);
    }
  }
  return std::to_string(bytes);
}

std::string_view nearest(std::string_view text, const std::vector<std::string_view>& candidates) {
  const std::string typed = lower_case(text);
  std::string_view best;
  std::size_t fewest_edits = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    if (typed.size() >= candidate.size() + fewest_edits) continue;
    const std::size_t edits = edit_distance(typed, lower_case(candidate));
    if (edits < std::min(fewest_edits, candidate.size())) {
      fewest_edits = edits;
      best = candidate;
    }
  }
  return best;
}

void refuse_unknown(std::string_view what, std::string_view text,
                    const std::vector<std::string_view>& choices) {
  const std::string_view guess = nearest(text, choices);
  throw InputError("unknown {} '{:.200}'{} Choices: {}", what, text,
                   guess.empty() ? "." : fmt::format("; did you mean '{}'?", guess),
                   fmt::join(choices, ", "));
}

std::size_t parse_choice(std::string_view what, std::string_view text,
                         const std::vector<std::string_view>& choices) {
  const std::string typed = lower_case(trim(text));
  const auto found = std::ranges::find(choices, typed, lower_case);
  if (found == choices.end()) refuse_unknown(what, text, choices);
  return found - choices.begin();
}

}  // namespace shmsim
