// Cases as a user would type them.
#pragma once

#include <algorithm>
#include <string>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim::test {

/// Makes a case from `KEY=VALUE` pairs separated by spaces. A key that is not an option is a
/// setting.
inline ResolvedCase case_of(const std::string& words, Backend backend = Backend::simulated) {
  static const Registry registry = built_in_registry();
  const std::string all = "machine=xeon-6126 bytes=8 iterations=2 " + words;
  Scenario scenario;
  for (const std::string_view word : split(trim(all), ' ')) {
    const std::string_view key = word.substr(0, word.find('='));
    const bool is_option = std::ranges::count(key_names(), key) > 0;
    scenario.set_option(is_option ? key : "set",
                        {std::string(is_option ? word.substr(key.size() + 1) : word)});
  }
  return Resolver(registry, backend).resolve(scenario).at(0);
}

inline Measurement simulate_case(const std::string& words) {
  return measure(case_of(words));
}

inline double latency_us(const std::string& words) {
  return simulate_case(words).latency_us;
}

}  // namespace shmsim::test
