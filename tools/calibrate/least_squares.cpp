#include "shmsim/tools/calibrate/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

namespace shmsim {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The standard deviation of one measurement's logarithm. Larger errors count linearly instead of
/// squared.
constexpr double noise = 0.05;
/// The standard deviation of a damped step.
constexpr double step_deviation = 0.7;
/// A lower bound on the factor by which a step changes a time. Terms with opposite signs could
/// otherwise make the time negative.
constexpr double least_ratio = 0.01;

/// The threshold of `constrain`, as a share of the prior's information. It is small, since a term
/// that is minor now may need to grow.
constexpr double least_information = 0.1;

constexpr double least_precision = 1e-8;
constexpr int max_iterations = 40;
constexpr double shortest_length = 1.0 / 64;
/// The solver stops when an iteration gains less than this share of the loss.
constexpr double least_gain = 2e-4;

double soft_l1(double log_error) {
  return 2 * (std::hypot(1, log_error / noise) - 1);
}

double sign_of(const FitVariable& variable) {
  return variable.is_rate ? -1 : 1;
}

/// The entries of a vector that are not zero. In a fit of several machines, most are.
using Terms = std::vector<std::pair<Index, double>>;

Terms terms_of(const Equation& equation) {
  Terms terms;
  for (Index unknown = 0; unknown < std::ssize(equation.shares); ++unknown) {
    if (equation.shares[unknown] != 0) terms.emplace_back(unknown, equation.shares[unknown]);
  }
  return terms;
}

/// The normal equations of a linear least-squares problem.
struct NormalEquations {
  explicit NormalEquations(Index size)
      : matrix(MatrixXd::Zero(size, size)), gradient(VectorXd::Zero(size)) {}

  void add(const Terms& slopes, double residual, double precision) {
    for (const auto& [column, slope] : slopes) {
      gradient[column] += precision * slope * residual;
      for (const auto& [row, other] : slopes) matrix(row, column) += precision * slope * other;
    }
  }

  /// Keeps an unknown where it is.
  void hold(Index unknown) {
    matrix.row(unknown).setZero();
    matrix.col(unknown).setZero();
    matrix(unknown, unknown) = 1;
    gradient[unknown] = 0;
  }

  MatrixXd matrix;
  VectorXd gradient;
};

/// Finds a step by the Gauss-Newton method, with the equations reweighted for the soft L1 norm.
class StepProblem {
 public:
  StepProblem(std::span<const Equation> equations, std::span<const FitVariable> variables)
      : equations_(equations), variables_(variables), size_(std::ssize(variables)) {
    for (const Equation& equation : equations) terms_.push_back(terms_of(equation));
  }

  VectorXd solve() const {
    VectorXd step = bounded(VectorXd::Zero(size_));
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      NormalEquations normal(size_);
      const double before = loss_at(step, &normal);
      const VectorXd direction = descent(std::move(normal), step);
      double after = before;
      for (double length = 1; length >= shortest_length && after >= before; length /= 2) {
        const VectorXd tried = bounded(step + length * direction);
        after = loss_at(tried, nullptr);
        if (after < before) step = tried;
      }
      if (before - after <= least_gain * before) break;
    }
    return step;
  }

 private:
  VectorXd bounded(VectorXd step) const {
    for (Index unknown = 0; unknown < size_; ++unknown) {
      const FitVariable& variable = variables_[unknown];
      step[unknown] = std::clamp(step[unknown], variable.least_step, variable.most_step);
    }
    return step;
  }

  VectorXd descent(NormalEquations normal, const VectorXd& step) const {
    for (Index unknown = 0; unknown < size_; ++unknown) {
      const FitVariable& variable = variables_[unknown];
      const double bound = normal.gradient[unknown] > 0 ? variable.least_step : variable.most_step;
      if (step[unknown] == bound) normal.hold(unknown);
    }
    // Machines that are each other's relative have no prior on their common level.
    normal.matrix.diagonal().array() += least_precision;
    return normal.matrix.llt().solve(-normal.gradient);
  }

  /// Also linearises the problem into `normal`, unless that is null.
  double loss_at(const VectorXd& step, NormalEquations* normal) const {
    double loss = prior_loss_at(step, normal);
    VectorXd growth(size_);
    for (Index unknown = 0; unknown < size_; ++unknown) {
      growth[unknown] = std::exp(sign_of(variables_[unknown]) * step[unknown]);
    }
    for (std::size_t index = 0; index < equations_.size(); ++index) {
      double ratio = 1;
      for (const auto& [unknown, share] : terms_[index]) ratio += share * (growth[unknown] - 1);
      ratio = std::max(ratio, least_ratio);
      const double log_error = equations_[index].log_error + std::log(ratio);
      const double weight = equations_[index].weight;
      loss += weight * soft_l1(log_error);
      if (normal == nullptr) continue;
      Terms slopes = terms_[index];
      for (auto& [unknown, slope] : slopes) {
        slope *= sign_of(variables_[unknown]) * growth[unknown] / ratio;
      }
      normal->add(slopes, log_error, weight / (noise * std::hypot(noise, log_error)));
    }
    return loss;
  }

  double prior_loss_at(const VectorXd& step, NormalEquations* normal) const {
    double loss = 0;
    const auto add = [&](const Terms& slopes, double residual, double deviation) {
      for (const auto& [unknown, slope] : slopes) residual += slope * step[unknown];
      loss += std::pow(residual / deviation, 2);
      if (normal != nullptr) normal->add(slopes, residual, 1 / (deviation * deviation));
    };
    for (Index unknown = 0; unknown < size_; ++unknown) {
      const FitVariable& variable = variables_[unknown];
      Terms slopes{{unknown, 1}};
      if (variable.is_damped) add(slopes, 0, step_deviation);
      if (variable.tied_to) slopes.emplace_back(static_cast<Index>(*variable.tied_to), -1);
      add(slopes, variable.from_centre, variable.deviation);
    }
    return loss;
  }

  std::span<const Equation> equations_;
  std::span<const FitVariable> variables_;
  Index size_;
  std::vector<Terms> terms_;  // For each equation.
};

}  // namespace

double misfit(std::span<const Equation> equations) {
  double sum = 0;
  for (const Equation& equation : equations) sum += equation.weight * soft_l1(equation.log_error);
  return sum;
}

std::vector<double> best_step(std::span<const Equation> equations,
                              std::span<const FitVariable> variables) {
  if (variables.empty()) return {};
  const VectorXd step = StepProblem(equations, variables).solve();
  return {step.begin(), step.end()};
}

double ratio_after(const Equation& equation, std::span<const FitVariable> variables,
                   std::span<const double> step) {
  double ratio = 1;
  for (const auto& [unknown, share] : terms_of(equation)) {
    ratio += share * std::expm1(sign_of(variables[unknown]) * step[unknown]);
  }
  return std::max(ratio, least_ratio);
}

bool constrain(std::span<const Equation> equations, std::size_t unknown, double deviation) {
  double information = 0;
  for (const Equation& equation : equations) {
    information += equation.weight * std::pow(equation.shares[unknown] / noise, 2);
  }
  return information > least_information / (deviation * deviation);
}

std::vector<double> deviations(std::span<const Equation> equations, std::size_t unknowns) {
  const auto size = static_cast<Index>(unknowns);
  NormalEquations normal(size);
  normal.matrix.diagonal().setConstant(1 / (prior_deviation * prior_deviation));
  for (const Equation& equation : equations) {
    normal.add(terms_of(equation), 0, equation.weight / (noise * noise));
  }
  const Eigen::LLT<MatrixXd> factors(normal.matrix);
  std::vector<double> found;
  for (Index unknown = 0; unknown < size; ++unknown) {
    const VectorXd unit = VectorXd::Unit(size, unknown);
    const VectorXd covariances = factors.solve(unit);
    found.push_back(std::sqrt(covariances[unknown]));
  }
  return found;
}

}  // namespace shmsim
