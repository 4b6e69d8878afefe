// The slopes that a fit has taken, and the slopes of other measurements that follow from them.
//
// Slopes take some thirty simulations, and a residual takes one. So slopes are taken at only a few
// measurements, and interpolated for the similar ones. An error in a slope costs a fit some speed
// and precision, but the residuals still decide where it ends.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "shmsim/tools/calibrate/secants.hpp"

namespace shmsim {

/// The secants that were taken at one measurement.
struct Slopes {
  Features features;
  Secants secants;
};

/// A file that does not exist has no slopes. Throws InputError.
std::vector<Slopes> read_slopes(const std::filesystem::path& path);
std::string format_slopes(const std::vector<Slopes>& slopes);

/// The slopes of one group of measurements, carried over to the present values of the unknowns.
class GroupSlopes {
 public:
  /// A measurement that could have its slopes taken.
  struct Candidate {
    Features features;
    double weight = 0;
    double cost = 0;
  };
  /// For each time, the share that depends on each unknown.
  using Shares = std::array<std::vector<double>, ByTime().size()>;

  /// Uses those of the group's slopes that cover all unknowns in `affecting`.
  GroupSlopes(std::span<const Slopes> all, const std::string& group,
              std::span<const std::size_t> affecting, const Unknowns& unknowns,
              const Values& values, const std::vector<bool>& is_rate);

  /// Interpolates between the nearest slopes. If there are none, the vectors are empty.
  Shares shares_at(const Features& features) const;

  /// The indices of the candidates whose slopes are worth their cost, best first. A candidate is
  /// worth as much as it brings the others nearer to known slopes.
  std::vector<std::size_t> choose(std::span<const Candidate> candidates) const;

 private:
  struct Known {
    Features features;
    Shares shares;
    /// Slopes that were taken at other values count as this much farther away.
    double staleness = 0;
  };

  double distance_to_nearest(const Features& features) const;

  std::vector<Known> known_;
};

}  // namespace shmsim
