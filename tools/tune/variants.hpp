// Tuning under several values of a library's settings, and the choice among them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "shmsim/tools/tune/search.hpp"

namespace shmsim {

/// The library with one value of each setting, and the cases that are to be tuned under it.
struct SettingsVariant {
  std::vector<Setting> typed;
  std::vector<ResolvedCase> cases;  ///< They include every effect of `passed_on`.
  std::vector<Setting> passed_on;   ///< The settings as the library must receive them.
  std::vector<Setting> left_out;    ///< The settings for which the library has no variable.
  std::set<Collective> forced;
  Assumptions needs;  ///< What the forced algorithms need to be correct.
};

std::vector<Setting> library_settings(const Case& asked);
Case with_settings(Case asked, const std::vector<Setting>& settings);
/// The variant with one more of the library's own variables.
SettingsVariant with_variable(SettingsVariant variant, const Setting& variable, Resolver& resolver);

/// The first variant has none of the settings for which several values were given. Throws
/// InputError if a setting forces an algorithm that is not right under the assumptions.
std::vector<SettingsVariant> variants_of(const std::vector<ResolvedCase>& cases, Resolver& resolver,
                                         const Profile& profile, const RuleFormat& rule_format,
                                         const Assumptions& assumed);

/// Adds a copy of each variant for each of the designs, unless the user has set the queue.
void add_queue_variants(std::vector<SettingsVariant>& variants,
                        const std::vector<const QueueDesign*>& designs, Resolver& resolver);

/// Speedups over the default, as geometric means over all cases.
struct Speedups {
  /// Whether these settings gain enough over `plain`, the result of tuning without them.
  bool beat(const Speedups& plain) const;

  double by_objective = 0;
  double on_slowest_rank = 0;
  double back_to_back = 0;
};

/// Replaces the baseline of `found` by the default times and anomalies of `plain`, and returns the
/// speedups over that baseline. All are 0 if a search failed.
Speedups compare_with(const TuningResult& plain, TuningResult& found);

}  // namespace shmsim
