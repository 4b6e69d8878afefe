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

/// A value as typed, with its source. It is interpreted later, since its text alone is not enough.
struct Typed {
  std::string text;
  std::shared_ptr<const Source> source;
};

struct Case {
  Typed machine;
  Typed library;
  std::vector<Typed> settings;  ///< Each is `KEY=VALUE`.
  Typed algorithm;
  /// The algorithm came from expanding `all`, so the case is dropped if it does not apply.
  bool one_of_all = false;
  int nodes = 1;
  Typed network;
  int ranks = 0;
  int ranks_per_node = 0;  ///< 0 unless `ranks` was computed from it.
  Typed placement;
  /// Its algorithm is unset until the case is resolved.
  Benchmark benchmark;

  /// The settings, joined by semicolons.
  std::string settings_text() const {
    std::string text;
    for (const Typed& setting : settings) text += (text.empty() ? "" : ";") + setting.text;
    return text;
  }
};

}  // namespace shmsim
