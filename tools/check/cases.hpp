// Expands a scenario into the cases for `check`, with defaults for what it leaves open.
#pragma once

#include "shmsim/tools/check/schedule.hpp"

namespace shmsim {

/// The keys for which each call draws its own value.
inline constexpr std::array<std::string_view, 4> drawn_keys{"bytes", "root", "type", "reduction"};

struct CheckCases {
  std::vector<ResolvedCase> cases;
  AllowedValues allowed;
};

/// Throws InputError.
CheckCases cases_to_check(Scenario scenario, const Registry& registry, const Additions& plugged_in,
                          Resolver& resolver);

}  // namespace shmsim
