// Ranges `FIRST..LAST`, in an option or in the parameters of an algorithm. Each function throws
// InputError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

inline bool has_range(std::string_view text) {
  return text.find("..") != std::string_view::npos;
}

/// Parses a number or a range. Within a range, counts go up by one and sizes double.
std::vector<std::size_t> parse_range(const Parameter& parameter, std::string_view text);

/// The values of a range as a user would type them. Any other text is its own only value.
std::vector<std::string> values_in_range(const Parameter& parameter, std::string_view text);

/// Expands `knomial:radix=2..4` into a choice for each value, and several ranges into every
/// combination.
std::vector<std::string> choices_in_range(const Registry& registry, Collective collective,
                                          std::string_view text);

}  // namespace shmsim
