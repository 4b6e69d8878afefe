// One measurement that a fit tries to match.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "shmsim/tools/calibrate/unknowns.hpp"

namespace shmsim {

struct Datum {
  std::string name;  ///< For messages.
  double measured = 0;
  double weight = 1;  ///< How many independent measurements it counts as.
  /// Data whose traits are close are likely to depend on the same unknowns. This only saves time.
  std::vector<double> traits;
  /// Positive, and in the unit of `measured`. It is called in another process.
  std::function<double(const Candidate&, Precision)> predict;
};

/// A benchmark's time, in microseconds.
Datum datum_of(const ResolvedCase& resolved, std::string name, double measured_us, double weight);

}  // namespace shmsim
