// What the tests of calibration and validation start from.
#pragma once

#include <map>
#include <string>

#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/validation/observations.hpp"
#include "support/files.hpp"

namespace shmsim::test {

using Options = std::map<std::string, std::string>;

inline const Registry& registry() {
  static const Registry built_in = built_in_registry();
  return built_in;
}

inline Scenario scenario_of(const Options& options) {
  Scenario scenario;
  for (const auto& [key, list] : options) scenario.set_option(key, {list});
  return scenario;
}

/// Of a file named `results`.
inline Records records_of(const std::string& text) {
  return read_records({TemporaryDirectory().write("results", text)});
}

inline Observations observe(const std::string& text, const Options& options = {}) {
  return observations_of(records_of(text), scenario_of(options), registry());
}

}  // namespace shmsim::test
