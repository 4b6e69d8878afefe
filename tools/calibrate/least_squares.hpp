// The numerical part of a fit, which runs no simulation. It works on the logarithms of the
// unknowns.
//
// Around the present values, a time is modelled as a sum of terms that each depend on one unknown.
// A term is proportional to a cost, or inversely proportional to a rate. For a critical path this
// model holds far from where the slopes were taken, so a few steps are enough and old slopes stay
// useful.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace shmsim {

/// The local model of one measured time, around the present values.
struct Equation {
  double log_error = 0;  ///< ln(predicted / measured)
  double weight = 1;     ///< How many independent measurements it counts as.
  /// For each unknown, the share of the time that depends on it.
  std::vector<double> shares;
  std::size_t point = 0;  ///< The index of its data point.
};

/// The prior standard deviation of an unknown's logarithm around its base. It is a factor of 1.6.
inline constexpr double prior_deviation = 0.5;

/// The state of one unknown at the start of a step.
struct FitVariable {
  bool is_rate = false;
  double from_centre = 0;  ///< ln(present value / centre of the prior)
  double deviation = prior_deviation;
  /// The centre of the prior moves with this other unknown.
  std::optional<std::size_t> tied_to;
  double least_step = -std::numeric_limits<double>::infinity();
  double most_step = std::numeric_limits<double>::infinity();
  /// Keeps the step short in directions that the slopes barely constrain.
  bool is_damped = false;
};

/// The loss that a step reduces. It is the soft L1 norm of the errors, which is robust to outliers.
double misfit(std::span<const Equation> equations);

/// The change to each unknown's logarithm that best balances the misfit against the prior.
std::vector<double> best_step(std::span<const Equation> equations,
                              std::span<const FitVariable> variables);

/// The factor by which a step changes an equation's time.
double ratio_after(const Equation& equation, std::span<const FitVariable> variables,
                   std::span<const double> step);

/// Whether the equations give significant information on the unknown, compared with a prior of that
/// deviation.
bool constrain(std::span<const Equation> equations, std::size_t unknown,
               double deviation = prior_deviation);

/// The posterior standard deviation of each unknown's logarithm, when all are free and none is
/// tied.
std::vector<double> deviations(std::span<const Equation> equations, std::size_t unknowns);

}  // namespace shmsim
