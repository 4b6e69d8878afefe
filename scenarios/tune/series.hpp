// The unit of tuning: one collective on one number of ranks, at all its sizes.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "shmsim/scenarios/objective.hpp"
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

/// Simulates the cases of a series, and none twice, whichever names lead to one algorithm.
class Stopwatch {
 public:
  Stopwatch(const Series& series, Objective objective, Effort effort)
      : series_(series), objective_(objective), effort_(effort) {}

  const Series& series() const { return series_; }
  Effort effort() const { return effort_; }
  std::size_t simulations() const { return known_.size(); }

  const Measurement& measurement(std::size_t site, const std::string& choice, std::size_t bytes);
  double time(std::size_t site, const std::string& choice, std::size_t bytes) {
    return time_of(measurement(site, choice, bytes), objective_);
  }
  /// For each site.
  std::vector<double> times(const std::string& choice, std::size_t bytes);

 private:
  const Series& series_;
  Objective objective_;
  Effort effort_;
  std::map<std::tuple<std::size_t, std::string, std::size_t>, Measurement> known_;
};

}  // namespace shmsim
