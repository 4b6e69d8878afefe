// One measurement that a fit tries to match, and how it is predicted.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/calibrate/unknowns.hpp"
#include "shmsim/tools/measurements/imported_results.hpp"

namespace shmsim {

/// A `fine` simulation is the one that `simulate` makes. A `rough` one times only a few calls. That
/// is enough for slopes, because both ends of a secant have the same error.
enum class Precision : std::uint8_t { rough, fine };

/// Measurements with similar features depend on the unknowns in a similar way.
struct Features {
  std::string group;  ///< Measurements of different groups are never similar.
  std::vector<std::string> labels;
  std::vector<double> coordinates;  ///< A doubling of the ranks counts as 1.

  bool operator==(const Features&) const = default;
};

/// Infinite between groups.
double distance(const Features& a, const Features& b);

struct DataPoint {
  std::string name;  ///< Used in messages to the user.
  double measured_us = 0;
  double weight = 1;  ///< How many independent measurements it counts as.
  Features features;
  /// Runs in a worker process.
  std::function<Measurement(const CandidateModel&, Precision)> predict;
  std::size_t machine = 0;  ///< Its index among the machines of the fit.
  std::string library;
  double cost = 1;  ///< See `simulation_cost`.
  std::optional<RankExtremes> extremes;
  std::shared_ptr<const ResolvedCase> resolved;  ///< Null unless it is a benchmark's time.
};

/// A measurement of a benchmark's time.
DataPoint data_point_of(const ResolvedCase& resolved, std::string name, double measured_us,
                        double weight);

/// The prediction of something that is not a benchmark, and so has only one time.
Measurement single_time(double nanoseconds);

/// An estimate of the work of simulating a case, with 1 for a small one.
double simulation_cost(const ResolvedCase& resolved);

using PredictedTimes = TaskResult<Measurement>;

/// Predicts the chosen points in worker processes, and stores each in `predictions`, which has an
/// entry for every point. There is a candidate for each machine.
void predict(std::span<const DataPoint> data, std::vector<std::size_t> chosen,
             std::span<const CandidateModel> candidates, int workers,
             std::vector<PredictedTimes>& predictions, const std::function<void()>& on_each = {});

}  // namespace shmsim
