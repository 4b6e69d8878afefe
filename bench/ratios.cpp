#include "ratios.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/core.h>

namespace shmsim::bench {

std::string Ratios::heading(std::string_view quantity, std::string_view other) {
  return fmt::format("{:>15} {:>9} {:>6} {:13}", quantity, other, "ratio", "(range)");
}

std::string Ratios::add(std::string point, const Samples& ours, const Samples& theirs) {
  Samples rounds(ours.size());
  std::ranges::transform(theirs, ours, rounds.begin(), std::divides());
  const auto [least, most] = std::ranges::minmax(rounds);
  const double ratio = median(rounds);
  points_.push_back({std::move(point), ratio, rounds});
  return fmt::format("{:15.3f} {:9.3f} {:6.2f} {:13}", median(ours), median(theirs), ratio,
                     fmt::format("({:.2f}-{:.2f})", least, most));
}

Samples Ratios::round_means() const {
  Samples rounds(points_.front().round_ratios.size(), 1.0);
  for (const Point& point : points_) {
    for (std::size_t round = 0; round < rounds.size(); ++round) {
      rounds[round] *=
          std::pow(point.round_ratios[round], 1.0 / static_cast<double>(points_.size()));
    }
  }
  return rounds;
}

void Ratios::print_summary(std::string_view title) const {
  if (points_.empty()) return;
  const Samples rounds = round_means();
  const auto [least, most] = std::ranges::minmax(rounds);
  const Point& worst = *std::ranges::min_element(points_, {}, &Point::ratio);
  fmt::print("{:38} geometric mean {:.2f} ({:.2f}-{:.2f}); worst {:.2f}, at {}\n", title,
             median(rounds), least, most, worst.ratio, worst.name);
}

}  // namespace shmsim::bench
