// The unit of tuning: one collective on one number of ranks, at all its sizes.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "shmsim/scenarios/benchmarks/objective.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

/// A quick search times few calls, and lets hopeless choices sit out. A full one does neither.
enum class Effort : std::uint8_t { quick, full };
inline constexpr std::array<std::string_view, 2> effort_names{"quick", "full"};

/// The library's own choice, where an algorithm is named as a user would type it.
inline const std::string usual_choice = "auto";

struct Series {
  Collective collective() const { return collective_of(sites.front().asked.benchmark.op).value(); }
  int ranks() const { return sites.front().asked.ranks; }
  const Library& library() const { return *sites.front().library; }

  /// A site's case, with that algorithm and size.
  ResolvedCase case_of(std::size_t site, const std::string& choice, std::size_t bytes) const;
  /// A size near the middle that every site's type divides, or `low` if there is none between.
  std::size_t between(std::size_t low, std::size_t high) const;

  /// Where one choice has to serve: a case for each machine, placement or whatever else varies.
  std::vector<ResolvedCase> sites;
  std::vector<std::size_t> sizes;  ///< Ascending.
};

/// Of two times, how many times as fast the second is. An empty call can take no time at all, so
/// none counts as less than one tick of the simulator's clock.
double speedup_of(double before_us, double after_us);

/// How a case is timed.
struct TimingMode {
  Effort effort = Effort::quick;
  bool back_to_back = false;  ///< Otherwise by the method that was asked for.

  auto operator<=>(const TimingMode&) const = default;
};

/// Simulates the cases of a series, and none twice, whichever names lead to one algorithm.
class Stopwatch {
 public:
  Stopwatch(const Series& series, Objective objective, Effort effort)
      : series_(series), objective_(objective), effort_(effort) {}

  const Series& series() const { return series_; }
  Effort effort() const { return effort_; }
  Objective objective() const { return objective_; }
  std::size_t simulations() const { return known_.size(); }

  const Measurement& measurement(std::size_t site, const std::string& choice, std::size_t bytes,
                                 TimingMode mode);
  /// As the search times it.
  const Measurement& measurement(std::size_t site, const std::string& choice, std::size_t bytes) {
    return measurement(site, choice, bytes, {effort_});
  }
  /// Of that measurement, by the objective. Never 0.
  double time(std::size_t site, const std::string& choice, std::size_t bytes);
  /// For each site.
  std::vector<double> times(const std::string& choice, std::size_t bytes);

 private:
  const Series& series_;
  Objective objective_;
  Effort effort_;
  std::map<std::tuple<std::size_t, std::string, std::size_t, TimingMode>, Measurement> known_;
};

}  // namespace shmsim
