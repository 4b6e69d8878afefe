// Computes shmsim's speed-up from rounds, in each of which both sides ran one after the other.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/statistics.hpp"

namespace shmsim::bench {

/// A time from each round.
using Samples = std::vector<double>;

/// The speed-ups in one quantity, at many points.
class Ratios {
 public:
  static std::string heading(std::string_view quantity, std::string_view other = "theirs");

  /// Returns the cells of a row: both median times, and the median and range of the rounds' ratios.
  std::string add(std::string point, const Samples& ours, const Samples& theirs);

  /// The median of the rounds' geometric means.
  double mean() const { return median(round_means()); }
  double least() const { return std::ranges::min(points_, {}, &Point::ratio).ratio; }
  double most() const { return std::ranges::max(points_, {}, &Point::ratio).ratio; }

  /// Prints the median and range of the rounds' geometric means, and the worst point.
  void print_summary(std::string_view title) const;

 private:
  struct Point {
    std::string name;
    double ratio;
    Samples round_ratios;
  };

  Samples round_means() const;

  std::vector<Point> points_;
};

}  // namespace shmsim::bench
