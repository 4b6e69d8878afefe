// Tuning under several values of a library's settings, and the choice among them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmsim/tools/tune/search.hpp"

namespace shmsim {

/// The library with one value of each setting, and the cases that are to be tuned under it.
struct Variant {
  std::vector<Setting> typed;
  std::vector<ResolvedCase> cases;  ///< With every effect that `passed_on` has.
  std::vector<Setting> passed_on;   ///< What the library must be given.
  std::vector<Setting> left_out;    ///< What it cannot be given.
  std::set<Collective> forced;
  Assumptions needs;  ///< Those of the algorithms that are forced.
};

/// The first variant has none of the settings for which several values were given. Throws
/// InputError if a setting forces an algorithm that is not right under the assumptions.
std::vector<Variant> variants_of(const std::vector<ResolvedCase>& cases, Resolver& resolver,
                                 const Profile& profile, const Dialect& dialect,
                                 const Assumptions& assumed);

/// Geometric means over all cases.
struct Speedups {
  /// Whether the settings are worth having, beside tuning without them.
  bool beat(const Speedups& plain) const;

  double by_objective = 0;
  double on_slowest_rank = 0;
  double back_to_back = 0;
};

/// Makes the default of `plain`, and its flags, what `found` is compared with. All speedups are 0
/// if a search failed.
Speedups compare_with(const Search& plain, Search& found);

}  // namespace shmsim
