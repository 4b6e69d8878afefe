// The result of tuning one series.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/tools/tune/rule_format.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

/// An anomaly in the library's default choices, which is reported to the user.
struct Anomaly {
  enum class Kind : std::uint8_t { byte_cliff, rank_cliff, loses_to_parts };
  Kind kind = Kind::byte_cliff;
  double factor = 1;
  std::string text;
};

/// The result for one size at one configuration.
struct ConfigResult {
  double speedup(Objective objective) const {
    return speedup_of(time_of(usual, objective), time_of(tuned, objective));
  }

  Measurement usual;
  Measurement tuned;
  std::vector<Anomaly> anomalies;
  /// For each assumption that was not made, the further speedup that it would allow.
  std::map<Assumption, double> forgone;
  /// The slowest rank's times back to back, if the search was asked for them.
  double usual_back_to_back_us = 0;
  double tuned_back_to_back_us = 0;
  /// The objective's times in the real library. They are 0 unless it confirmed a rule here.
  double measured_usual_us = 0;
  double measured_tuned_us = 0;
};

/// A choice that is worth timing in the real library.
struct Finalist {
  std::string choice;
  std::vector<Measurement> predicted;  ///< For each configuration.
};

struct SeriesResult {
  /// The result for one size of the series.
  struct Point {
    std::string winner;
    std::size_t from_bytes = 0;  ///< The size at which it replaces the previous winner.
    /// The library's default takes precedence over rules here, and must be turned off for the
    /// winner to run.
    bool displaces_usual = false;
    std::vector<ConfigResult> configs;
    std::vector<Finalist> finalists;
    std::size_t choices = 0;  ///< How many there were to draw the finalists from.
    /// If not 0, the default applies again from this size up to the next point.
    std::size_t until_bytes = 0;
  };
  std::vector<Point> points;
  /// The library's default applies from this size on. 0 means no limit.
  std::size_t until_bytes = 0;
  std::size_t simulations = 0;
};

}  // namespace shmsim
