// Formats a count with its noun, in the singular or the plural.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace shmsim {

/// "1 rank", "8 ranks", "2 processes".
std::string counted(std::integral auto count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}{}", count, noun, noun.ends_with('s') ? "es" : "s");
}

}  // namespace shmsim
