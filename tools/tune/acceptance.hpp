// When a choice may replace the library's default.
#pragma once

#include <string>

#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

/// A simulation settles within 2%, so the ratio of two can be off by a little over 4%.
inline constexpr double least_speedup = 1.05;

class Acceptance {
 public:
  /// The search's own simulations must show each result, and those of `confirmation` must agree. A
  /// quick simulation can end before a queue has filled or a ring has wrapped.
  Acceptance(Stopwatch& stopwatch, Effort confirmation)
      : stopwatch_(stopwatch), confirmation_(confirmation) {}

  /// Whether the choice is at no site slower than the default: by the objective, on the slowest
  /// rank, or back to back.
  bool never_loses(const std::string& choice, std::size_t bytes) const;

  /// Whether it never loses, and gains `least_speedup` by the objective at some site.
  bool beats_default(const std::string& choice, std::size_t bytes) const;

 private:
  bool reaches(double speedup, std::size_t site, const std::string& choice,
               std::size_t bytes) const;

  Stopwatch& stopwatch_;
  Effort confirmation_;
};

}  // namespace shmsim
