// Helpers for the tests of calibration and validation.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/measurements/observations.hpp"
#include "support/files.hpp"
#include "support/registry.hpp"

namespace shmsim::test {

using Options = std::map<std::string, std::string>;

inline Scenario scenario_of(const Options& options) {
  Scenario scenario;
  for (const auto& [key, list] : options) scenario.set_option(key, {list});
  return scenario;
}

/// Reads the text from a file named `results`.
inline ImportedResults imported_from(const std::string& text) {
  return import_results({TemporaryDirectory().write("results", text)});
}

inline Observations observe(const std::string& text, const Options& options = {}) {
  return observations_of(imported_from(text), scenario_of(options), registry());
}

using Texts = std::vector<std::string>;

/// Formats each row as `OP RANKS BYTES MICROSECONDS`.
inline Texts rows_in(const Observations& observations) {
  Texts rows;
  for (const auto& [asked, measured_us, origin, extremes] : observations.rows) {
    rows.push_back(fmt::format("{} {} {} {}", asked.benchmark.op->name(), asked.ranks,
                               asked.benchmark.bytes, measured_us));
  }
  return rows;
}

}  // namespace shmsim::test
