// What tuning has found out about one series.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/tools/tune/assumption.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

/// Something in the library's own choices that its user should know of.
struct Flag {
  enum class Kind : std::uint8_t { byte_cliff, rank_cliff, loses_to_parts };
  Kind kind = Kind::byte_cliff;
  double factor = 1;
  std::string text;
};

/// One size at one site.
struct Outcome {
  double speedup(Objective objective) const {
    return speedup_of(time_of(usual, objective), time_of(tuned, objective));
  }

  Measurement usual;
  Measurement tuned;
  std::vector<Flag> flags;
  /// The further speedup if one more assumption were made.
  std::map<Assumption, double> forgone;
  /// The slowest rank's times back to back, if the search was asked for them.
  double usual_back_to_back_us = 0;
  double tuned_back_to_back_us = 0;
};

struct Verdict {
  /// For each size of the series.
  struct Point {
    std::string winner;
    std::size_t from_bytes = 0;  ///< Where it takes over from the winner of the size before.
    /// The library's own choice goes before all rules: the winner runs only if that is turned off.
    bool displaces_usual = false;
    std::vector<Outcome> sites;
  };
  std::vector<Point> points;
  std::size_t until_bytes = 0;  ///< Where the last winner gives way to the library; 0 for nowhere.
  std::size_t simulations = 0;
};

}  // namespace shmsim
