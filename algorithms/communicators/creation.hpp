// How a library makes communicators. docs/libraries.md compares the choices.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "shmsim/base/units.hpp"

namespace shmsim {

/// How a split puts the ranks of one colour in order.
enum class Sort : std::uint8_t { radix, mergesort, quicksort };
inline constexpr std::array<std::string_view, 3> sort_names{"radix", "mergesort", "quicksort"};

/// How ranks find a context id that none of them is using.
enum class Agreement : std::uint8_t { highest, iterated, bitmask };
inline constexpr std::array<std::string_view, 3> agreement_names{"highest", "iterated", "bitmask"};

struct Creation {
  Sort sort = Sort::radix;
  Agreement agreement = Agreement::highest;
  Cycles compare{4};
};

}  // namespace shmsim
