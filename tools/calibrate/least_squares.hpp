// The arithmetic of a fit, which simulates nothing. Unknowns are counted in logarithms.
//
// Around the present values, a time is taken to be a sum of terms that each follow one unknown: in
// proportion to a cost, or inversely to a rate. For a critical path that holds far from where the
// slopes were taken, so a few steps are enough and old slopes stay useful.
#pragma once

#include <span>
#include <vector>

namespace shmsim {

/// One datum, near the present values.
struct Equation {
  double log_error = 0;  ///< ln(predicted / measured)
  double weight = 1;     ///< How many independent measurements it counts as.
  /// Of each unknown, the share of the time that follows it.
  std::vector<double> shares;
};

/// One unknown, as a step sees it.
struct Freedom {
  bool is_rate = false;
  double from_base = 0;  ///< ln(present value / base value)
};

/// How far, in logarithms, an unknown is expected to be from its base: a factor of 1.6.
inline constexpr double prior_deviation = 0.5;

/// What a step lowers: the soft L1 norm of the errors, which an outlier sways little.
double misfit(std::span<const Equation> equations);

/// The change to the logarithm of each unknown that best trades misfit against leaving the base.
std::vector<double> best_step(std::span<const Equation> equations,
                              std::span<const Freedom> freedoms);

/// Whether the equations say anything of an unknown that counts beside the prior.
bool bear_on(std::span<const Equation> equations, std::size_t unknown);

/// The standard deviation that is left to the logarithm of each unknown, when all are free.
std::vector<double> deviations(std::span<const Equation> equations, std::size_t unknowns);

}  // namespace shmsim
