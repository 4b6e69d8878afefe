// A series is the unit of tuning: one collective on one number of ranks, at all its sizes.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// A quick search times few calls, and skips choices that are far behind. A full one does neither.
enum class Effort : std::uint8_t { quick, full };
inline constexpr std::array<std::string_view, 2> effort_names{"quick", "full"};

/// The name that stands for the library's default choice.
inline const std::string default_choice = "auto";

struct Series {
  Collective collective() const { return configs.front().asked.benchmark.op->collective().value(); }
  int ranks() const { return configs.front().asked.ranks; }
  const Library& library() const { return *configs.front().library; }

  /// The case of a configuration, with the given algorithm and size.
  ResolvedCase case_of(std::size_t config, const std::string& choice, std::size_t bytes) const;
  /// A size near the middle that is a whole number of elements at every configuration. Returns
  /// `low` if no such size lies between the two.
  std::size_t between(std::size_t low, std::size_t high) const;

  /// The configurations that must share one choice: a case for each machine, placement or other
  /// option that varies.
  std::vector<ResolvedCase> configs;
  std::vector<std::size_t> sizes;  ///< Ascending.
};

/// Returns `before_us / after_us`. An empty call can take no time at all, so each time counts as at
/// least one tick of the simulator's clock.
double speedup_of(double before_us, double after_us);

/// How a case is timed.
struct TimingMode {
  Effort effort = Effort::quick;
  bool back_to_back = false;  ///< If false, the case keeps the method that the user asked for.

  auto operator<=>(const TimingMode&) const = default;
};

/// The case that is simulated to time `resolved` in that mode.
ResolvedCase timed_case(ResolvedCase resolved, TimingMode mode);

/// Simulates the cases of a series and caches the results. Choices that resolve to the same
/// algorithm share a result.
class SeriesTimer {
 public:
  SeriesTimer(const Series& series, Objective objective, Effort effort)
      : series_(series), objective_(objective), effort_(effort) {}

  const Series& series() const { return series_; }
  Effort effort() const { return effort_; }
  Objective objective() const { return objective_; }
  std::size_t simulations() const { return known_.size(); }

  const Measurement& measurement(std::size_t config, const std::string& choice, std::size_t bytes,
                                 TimingMode mode);
  /// The measurement at the search's own effort.
  const Measurement& measurement(std::size_t config, const std::string& choice, std::size_t bytes) {
    return measurement(config, choice, bytes, {effort_});
  }
  /// The objective's time in that measurement. It is never 0.
  double time(std::size_t config, const std::string& choice, std::size_t bytes);
  /// The time at each configuration.
  std::vector<double> times(const std::string& choice, std::size_t bytes);

 private:
  const Series& series_;
  Objective objective_;
  Effort effort_;
  std::map<std::tuple<std::size_t, std::string, std::size_t, TimingMode>, Measurement> known_;
};

}  // namespace shmsim
