#include "shmsim/tools/tune/variants.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/algorithms/profiles/variables.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/tune/winner_search.hpp"

namespace shmsim {
namespace {

std::vector<SettingsVariant> grouped_by_settings(const std::vector<ResolvedCase>& cases,
                                                 Resolver& resolver) {
  std::vector<SettingsVariant> variants;
  for (const ResolvedCase& resolved : cases) {
    const std::vector<Setting> settings = library_settings(resolved.asked);
    auto variant = std::ranges::find(variants, settings, &SettingsVariant::typed);
    if (variant == variants.end()) variant = variants.insert(variant, {settings});
    variant->cases.push_back(resolved);
  }
  if (variants.size() == 1) return variants;

  const auto varies = [&](const InputValue& setting) {
    return is_for_library(setting) &&
           std::ranges::any_of(variants, [&](const SettingsVariant& other) {
             return std::ranges::count(other.typed, setting_of(setting)) == 0;
           });
  };
  SettingsVariant plain;
  for (const ResolvedCase& resolved : variants.front().cases) {
    Case asked = resolved.asked;
    std::erase_if(asked.settings, varies);
    plain.typed = library_settings(asked);
    plain.cases.push_back(resolver.resolve_one(std::move(asked)));
  }
  variants.insert(variants.begin(), std::move(plain));
  return variants;
}

void pass_on(SettingsVariant& variant, const RuleFormat& rule_format) {
  for (const Setting& setting : variant.typed) {
    const std::vector<Setting> passed = rule_format.settings_for(setting);
    if (passed.empty()) variant.left_out.push_back(setting);
    for (const Setting& one : passed) {
      std::erase_if(variant.passed_on, [&](const Setting& other) { return other.key == one.key; });
      variant.passed_on.push_back(one);
    }
  }
}

/// Applies the library's variables to the cases, so that the prediction is for what the user will
/// run. A variable can change more than its setting: MPICH's eager limit is also the size of its
/// cells.
void simulate_as_passed_on(SettingsVariant& variant, Resolver& resolver) {
  if (variant.passed_on == variant.typed) return;
  for (ResolvedCase& resolved : variant.cases) {
    resolved.library = resolver.library_of(with_settings(resolved.asked, variant.passed_on));
  }
}

std::set<Collective> forced_by(const std::vector<TypedSetting>& effects) {
  std::set<Collective> forced;
  for (const TypedSetting& effect : effects) {
    const std::string& key = effect.setting.key;
    if (std::ranges::count(collective_names, key) == 0) continue;
    forced.insert(parse_enum<Collective>("collective", key, collective_names));
  }
  return forced;
}

/// Returns the assumptions that the forced algorithm needs. Throws InputError if it cannot be
/// forced on every communicator, or if one of them is not assumed.
Assumptions check_forced(const Library& library, Collective collective,
                         const RuleFormat& rule_format, const Assumptions& assumed) {
  const Choice& choice = library.forced(collective);
  if (!rule_format.can_force(choice)) {
    throw InputError("{} cannot be relied on to run {} for every call", library.name(),
                     choice.text());
  }
  Assumptions needs = rule_format.algorithm_needs(choice);
  for (const Assumption needed : needs) {
    if (assumed.contains(needed)) continue;
    throw InputError("{} is right only if {}; --assume {} states that", choice.text(),
                     name_of(needed, assumption_meanings), name_of(needed, assumption_names));
  }
  return needs;
}

}  // namespace

std::vector<Setting> library_settings(const Case& asked) {
  std::vector<Setting> settings;
  for (const InputValue& setting : asked.settings) {
    if (is_for_library(setting)) settings.push_back(setting_of(setting));
  }
  return settings;
}

Case with_settings(Case asked, const std::vector<Setting>& settings) {
  const auto source = asked.settings.empty() ? asked.library.source : asked.settings.front().source;
  for (const auto& [key, value] : settings) {
    asked.settings.push_back({fmt::format("{}={}", key, value), source});
  }
  return asked;
}

SettingsVariant with_variable(SettingsVariant variant, const Setting& variable,
                              Resolver& resolver) {
  variant.typed.push_back(variable);
  variant.passed_on.push_back(variable);
  for (ResolvedCase& resolved : variant.cases) {
    resolved.library = resolver.library_of(with_settings(resolved.asked, variant.passed_on));
    resolved.asked = with_settings(resolved.asked, {variable});
  }
  return variant;
}

std::vector<SettingsVariant> variants_of(const std::vector<ResolvedCase>& cases, Resolver& resolver,
                                         const Profile& profile, const RuleFormat& rule_format,
                                         const Assumptions& assumed) {
  std::vector<SettingsVariant> variants = grouped_by_settings(cases, resolver);
  for (SettingsVariant& variant : variants) {
    pass_on(variant, rule_format);
    simulate_as_passed_on(variant, resolver);
    const Translation translation = translate(profile, variant.passed_on);
    variant.forced = forced_by(translation.effects);
    for (const Collective collective : variant.forced) {
      blaming(fmt::format("--set: the forced {}", name_of(collective, collective_names)), [&] {
        variant.needs.merge(
            check_forced(*variant.cases.front().library, collective, rule_format, assumed));
      });
    }
    variant.forced.merge(forced_by(translation.effects_of_file));
  }
  return variants;
}

void add_queue_variants(std::vector<SettingsVariant>& variants,
                        const std::vector<const QueueDesign*>& designs, Resolver& resolver) {
  if (std::ranges::count(variants.back().typed, "queue", &Setting::key) > 0) return;
  const std::size_t given = variants.size();
  for (const QueueDesign* design : designs) {
    if (design == variants.front().cases.front().library->messaging().queue) continue;
    for (std::size_t index = 0; index < given; ++index) {
      variants.push_back(
          with_variable(variants[index], {"queue", std::string(design->name)}, resolver));
    }
  }
}

bool Speedups::beat(const Speedups& plain) const {
  return by_objective > plain.by_objective * least_speedup && on_slowest_rank >= 1 &&
         back_to_back >= 1;
}

Speedups compare_with(const TuningResult& plain, TuningResult& found) {
  if (!found.failures.empty() || !plain.failures.empty()) return {};
  std::vector<double> by_objective;
  std::vector<double> on_slowest_rank;
  std::vector<double> back_to_back;
  for (std::size_t index = 0; index < found.tuned.size(); ++index) {
    std::vector<SeriesResult::Point>& points = found.tuned[index].result.points;
    for (std::size_t size = 0; size < points.size(); ++size) {
      for (std::size_t config = 0; config < points[size].configs.size(); ++config) {
        const ConfigResult& without = plain.tuned[index].result.points[size].configs[config];
        ConfigResult& config_result = points[size].configs[config];
        config_result.usual = without.usual;
        config_result.anomalies = without.anomalies;
        by_objective.push_back(config_result.speedup(found.objective));
        on_slowest_rank.push_back(config_result.speedup(Objective::max));
        back_to_back.push_back(
            speedup_of(without.usual_back_to_back_us, config_result.tuned_back_to_back_us));
      }
    }
  }
  return {geometric_mean(by_objective), geometric_mean(on_slowest_rank),
          geometric_mean(back_to_back)};
}

}  // namespace shmsim
