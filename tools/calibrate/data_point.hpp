// One measurement that a fit tries to match, and the sensitivity of its prediction to each unknown.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "shmsim/tools/calibrate/unknowns.hpp"

namespace shmsim {

struct DataPoint {
  std::string name;  ///< Used in messages to the user.
  double measured = 0;
  double weight = 1;  ///< How many independent measurements it counts as.
  /// Features of the measurement. Those with similar features probably depend on the same unknowns,
  /// which the fit uses only to save time.
  std::vector<double> features;
  /// Returns a positive value in the unit of `measured`. It runs in a worker process.
  std::function<double(const CandidateModel&, Precision)> predict;
};

/// A measurement of a benchmark's time, in microseconds.
DataPoint data_point_of(const ResolvedCase& resolved, std::string name, double measured_us,
                        double weight);

/// A finite difference. A simulated time jumps when a change reorders events, so a derivative would
/// be mostly noise. Each unknown is instead changed by about a third of its value. An effect no
/// larger than those jumps counts as zero.
struct Secant {
  double log_step = 0;  ///< The change in the unknown's logarithm.
  double change = 0;    ///< The relative change in the prediction.
};

/// Returns a secant for each unknown. `similar` holds the secants of a similar measurement, or is
/// empty. Unknowns that had no effect there are changed together, and that group is bisected only
/// if it has an effect.
std::vector<Secant> secants_of(const DataPoint& point, const Unknowns& unknowns,
                               const Values& values, const std::vector<Secant>& similar,
                               std::uint64_t seed);

}  // namespace shmsim
