// Finds the best choice at each size of a series, while simulating only a small part of the
// candidates.
//
// Sizes are searched in ascending order, and each uses the results of the smaller ones. A slower
// candidate is skipped until an optimistic estimate of its time beats the best. Parameters are
// varied only for algorithms that are close to the best, starting from their values at the previous
// size.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "shmsim/tools/tune/candidates.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

/// The smallest speedup that counts as a gain. A simulated time converges to within 2%, so the
/// ratio of two can be off by a little over 4%.
inline constexpr double least_speedup = 1.05;

/// Decides whether a choice of algorithm may replace the library's default.
class Acceptance {
 public:
  /// Each result must hold at the search's own effort, and again at the `confirmation` effort. The
  /// reason is that a quick simulation can end before a queue has filled or a ring has wrapped.
  Acceptance(SeriesTimer& timer, Effort confirmation)
      : timer_(timer), confirmation_(confirmation) {}

  /// Whether the choice is at least as fast as the default at every configuration. That must hold
  /// by the objective, on the slowest rank, and with calls back to back.
  bool never_loses(const std::string& choice, std::size_t bytes) const;

  /// Whether the choice never loses, and gains `least_speedup` by the objective at some
  /// configuration.
  bool beats_default(const std::string& choice, std::size_t bytes) const;

 private:
  bool reaches(double speedup, std::size_t config, const std::string& choice,
               std::size_t bytes) const;

  SeriesTimer& timer_;
  Effort confirmation_;
};

class WinnerSearch {
 public:
  WinnerSearch(SeriesTimer& timer, const Candidates& candidates, Acceptance acceptance);

  /// Returns a winner for each size. Among the choices that beat the default, it is the one with
  /// the least regret: the largest ratio, over all configurations, of its time to the best time
  /// there.
  std::vector<std::string> winners();

  /// Returns one choice for all sizes. Among the choices that lose to the default at no size, it
  /// has the best geometric mean.
  std::string winner_throughout();

  /// The few choices to time for real at a size that has been searched: the winner, and the best of
  /// each other algorithm that is not predicted to lose clearly to the default.
  std::vector<std::string> finalists(std::size_t bytes, const std::string& winner) const;

  /// Bisects for the size from which `later`, the winner at `high`, beats `earlier`, the winner at
  /// `low`.
  std::size_t crossing(const std::string& earlier, std::size_t low, const std::string& later,
                       std::size_t high);

 private:
  /// The latest measurement of a choice. Times are geometric means over the configurations.
  struct LastTiming {
    std::size_t bytes = 0;
    double time = 0;
    double time_per_byte = 0;
    Protocol protocol = Protocol::shared;
  };

  std::string winner_at(std::size_t bytes);
  std::string fastest();
  void note_contenders();
  void reject(const std::string& choice);
  bool may_replace_default(const std::string& choice, std::size_t bytes);
  void try_choice(const std::string& choice);
  bool may_have_caught_up(const std::string& choice) const;
  void climb(std::string& choice);
  double regret(const std::string& choice) const;
  double least_regret() const;
  double best_time() const;
  double time_to_beat_default() const;

  SeriesTimer& timer_;
  const Candidates& candidates_;
  Acceptance acceptance_;
  bool pruning_;
  std::vector<std::string> local_optima_;  // The best choice found so far from each starting point.
  std::map<std::string, LastTiming> last_timings_;
  std::map<std::size_t, double> best_times_;  // For each size that has been searched.
  // For each such size, the choices that may beat the default in a real library. The best is first.
  std::map<std::size_t, std::vector<std::string>> contenders_;
  std::string incumbent_ = default_choice;

  // The state of the search at the current size.
  std::size_t bytes_ = 0;
  std::map<std::string, std::vector<double>> times_;  // For each choice, by configuration.
  std::vector<double> least_times_;
  std::set<std::string> rejected_;  // Choices that were fastest, but do not beat the default.
};

}  // namespace shmsim
