// A library's settings as plain values. docs/libraries.md describes each.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/config/one_sided.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {

/// How a split puts the ranks of one colour in order.
enum class Sort : std::uint8_t { radix, mergesort, quicksort };
inline constexpr std::array<std::string_view, 3> sort_names{"radix", "mergesort", "quicksort"};

/// How ranks find a context id that none of them is using.
enum class ContextIdMethod : std::uint8_t { highest, iterated, bitmask };
inline constexpr std::array<std::string_view, 3> context_id_method_names{"highest", "iterated",
                                                                         "bitmask"};

/// How a library makes communicators.
struct CommCreation {
  Sort sort = Sort::radix;
  ContextIdMethod context_id = ContextIdMethod::highest;
  Cycles compare{4};
};

/// The values of shmsim's own settings.
struct LibraryConfig {
  Messaging messaging;
  std::size_t calls_until_established = 0;
  CommCreation creation;
  rma::Policy one_sided;
  rma::ArmciPolicy armci;
};

}  // namespace shmsim
