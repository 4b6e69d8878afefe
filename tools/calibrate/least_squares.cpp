#include "shmsim/tools/calibrate/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace shmsim {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The standard deviation of one measurement's logarithm. Larger errors count linearly instead of
/// squared.
constexpr double noise = 0.05;
/// Damps a step in directions that the slopes barely constrain.
constexpr double step_deviation = 0.7;
/// A lower bound on the factor by which a step changes a time. Terms with opposite signs could
/// otherwise make the time negative.
constexpr double least_ratio = 0.01;

/// The threshold of `constrain`, as a share of the prior's information. It is small, since a term
/// that is minor now may need to grow.
constexpr double least_information = 0.1;

/// A residual whose square is the soft L1 loss, and its derivative with respect to the error.
struct SoftL1Residual {
  double residual;
  double slope;

  SoftL1Residual(double log_error, double weight) {
    const double root = std::hypot(1, log_error / noise);
    const double shrinking = std::sqrt(2 / (root + 1));
    const double scale = std::sqrt(weight) / noise;
    residual = scale * log_error * shrinking;
    slope = scale / (root * shrinking);
  }
};

/// One step as a problem for Eigen's Levenberg-Marquardt solver. There is a residual for each
/// equation, and then two for each unknown, which pull it towards its base and its present value.
class StepProblem : public Eigen::DenseFunctor<double> {
 public:
  StepProblem(std::span<const Equation> equations, std::span<const FitVariable> variables)
      : DenseFunctor(static_cast<int>(variables.size()),
                     static_cast<int>(equations.size() + 2 * variables.size())),
        equations_(equations),
        variables_(variables) {}

  // The solver calls these two. A result of 0 lets it continue.
  int operator()(const VectorXd& step, VectorXd& residuals) const {
    residuals = linearize(step).residuals;
    return 0;
  }
  int df(const VectorXd& step, MatrixXd& jacobian) const {
    jacobian = linearize(step).jacobian;
    return 0;
  }

 private:
  struct Linearization {
    VectorXd residuals;
    MatrixXd jacobian;
  };

  Linearization linearize(const VectorXd& step) const {
    VectorXd residuals(values());
    MatrixXd jacobian = MatrixXd::Zero(values(), inputs());
    VectorXd growth(inputs());
    VectorXd growth_slope(inputs());
    Index row = std::ssize(equations_);
    for (Index unknown = 0; unknown < inputs(); ++unknown) {
      const double sign = variables_[unknown].is_rate ? -1 : 1;
      growth[unknown] = std::expm1(sign * step[unknown]);
      growth_slope[unknown] = sign * (growth[unknown] + 1);
      residuals[row] = (variables_[unknown].from_base + step[unknown]) / prior_deviation;
      jacobian(row++, unknown) = 1 / prior_deviation;
      residuals[row] = step[unknown] / step_deviation;
      jacobian(row++, unknown) = 1 / step_deviation;
    }
    for (row = 0; row < std::ssize(equations_); ++row) {
      const Equation& equation = equations_[row];
      const Eigen::Map<const VectorXd> shares(equation.shares.data(), inputs());
      const double ratio = std::max(1 + shares.dot(growth), least_ratio);
      const SoftL1Residual soft(equation.log_error + std::log(ratio), equation.weight);
      residuals[row] = soft.residual;
      jacobian.row(row) = soft.slope / ratio * shares.cwiseProduct(growth_slope);
    }
    return {std::move(residuals), std::move(jacobian)};
  }

  std::span<const Equation> equations_;
  std::span<const FitVariable> variables_;
};

}  // namespace

double misfit(std::span<const Equation> equations) {
  double sum = 0;
  for (const Equation& equation : equations) {
    sum += std::pow(SoftL1Residual(equation.log_error, equation.weight).residual, 2);
  }
  return sum;
}

std::vector<double> best_step(std::span<const Equation> equations,
                              std::span<const FitVariable> variables) {
  if (variables.empty()) return {};
  VectorXd step = VectorXd::Zero(std::ssize(variables));
  StepProblem problem(equations, variables);
  Eigen::LevenbergMarquardt<StepProblem>(problem).minimize(step);
  return {step.begin(), step.end()};
}

bool constrain(std::span<const Equation> equations, std::size_t unknown) {
  double information = 0;
  for (const Equation& equation : equations) {
    information += equation.weight * std::pow(equation.shares[unknown] / noise, 2);
  }
  return information > least_information / (prior_deviation * prior_deviation);
}

std::vector<double> deviations(std::span<const Equation> equations, std::size_t unknowns) {
  const auto size = static_cast<Index>(unknowns);
  MatrixXd information = MatrixXd::Identity(size, size) / (prior_deviation * prior_deviation);
  for (const Equation& equation : equations) {
    const Eigen::Map<const VectorXd> shares(equation.shares.data(), size);
    for (Index column = 0; column < size; ++column) {
      information.col(column) += equation.weight * shares[column] / (noise * noise) * shares;
    }
  }
  const Eigen::LDLT<MatrixXd> factors(information);
  std::vector<double> found;
  for (Index unknown = 0; unknown < size; ++unknown) {
    const VectorXd unit = VectorXd::Unit(size, unknown);
    const VectorXd covariances = factors.solve(unit);
    found.push_back(std::sqrt(covariances[unknown]));
  }
  return found;
}

}  // namespace shmsim
