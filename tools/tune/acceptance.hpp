// Decides whether a choice of algorithm may replace the library's default.
#pragma once

#include <string>

#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

/// The smallest speedup that counts as a gain. A simulated time converges to within 2%, so the
/// ratio of two can be off by a little over 4%.
inline constexpr double least_speedup = 1.05;

class Acceptance {
 public:
  /// Each result must hold at the search's own effort, and again at the `confirmation` effort. The
  /// reason is that a quick simulation can end before a queue has filled or a ring has wrapped.
  Acceptance(Stopwatch& stopwatch, Effort confirmation)
      : stopwatch_(stopwatch), confirmation_(confirmation) {}

  /// Whether the choice is at least as fast as the default at every site. That must hold by the
  /// objective, on the slowest rank, and with calls back to back.
  bool never_loses(const std::string& choice, std::size_t bytes) const;

  /// Whether the choice never loses, and gains `least_speedup` by the objective at some site.
  bool beats_default(const std::string& choice, std::size_t bytes) const;

 private:
  bool reaches(double speedup, std::size_t site, const std::string& choice,
               std::size_t bytes) const;

  Stopwatch& stopwatch_;
  Effort confirmation_;
};

}  // namespace shmsim
