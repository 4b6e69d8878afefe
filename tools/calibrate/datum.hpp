// One measurement that a fit tries to match.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "shmsim/tools/calibrate/unknowns.hpp"

namespace shmsim {

struct Datum {
  std::string name;  ///< Used in messages to the user.
  double measured = 0;
  double weight = 1;  ///< How many independent measurements it counts as.
  /// Features of the measurement. Those with similar features probably depend on the same unknowns,
  /// which the fit uses only to save time.
  std::vector<double> traits;
  /// Returns a positive value in the unit of `measured`. It runs in a worker process.
  std::function<double(const Candidate&, Precision)> predict;
};

/// A measurement of a benchmark's time, in microseconds.
Datum datum_of(const ResolvedCase& resolved, std::string name, double measured_us, double weight);

}  // namespace shmsim
