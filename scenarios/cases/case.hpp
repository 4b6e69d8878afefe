// One case as the user gave it, before it is resolved: a value for each key of a scenario.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// Where a value was typed.
struct Source {
  std::string origin;               ///< For messages: `--option`, or `FILE:LINE: key`.
  std::filesystem::path directory;  ///< What a path in the value is relative to.
};

/// One value that the user gave for a key. A name is looked up later, and its source is kept for
/// that.
struct InputValue {
  std::string text;
  std::shared_ptr<const Source> source;
  std::size_t number = 0;  ///< For a key whose values are numbers.
};

/// The number of ranks of a case with `--ranks all`, until its machine is known.
inline constexpr int all_ranks = 0;

struct Case {
  InputValue machine;
  InputValue library;
  std::vector<InputValue> settings;  ///< Each is `KEY=VALUE`.
  InputValue algorithm;
  /// The algorithm came from expanding `all`, so the case is dropped if it does not apply.
  bool one_of_all = false;
  int nodes = 1;
  InputValue network;
  int ranks = 0;
  int ranks_per_node = 0;  ///< 0 unless `ranks` was computed from it.
  InputValue placement;
  /// Its algorithm is unset until the case is resolved.
  Benchmark benchmark;

  /// The settings, joined by semicolons.
  std::string settings_text() const {
    std::string text;
    for (const InputValue& setting : settings) text += (text.empty() ? "" : ";") + setting.text;
    return text;
  }
};

}  // namespace shmsim
