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

#include "shmsim/tools/tune/acceptance.hpp"
#include "shmsim/tools/tune/field.hpp"

namespace shmsim {

class Race {
 public:
  Race(Stopwatch& stopwatch, const Field& field, Acceptance acceptance);

  /// Returns a winner for each size. Among the choices that beat the default, it is the one with
  /// the least regret: the largest ratio, over all sites, of its time to the best time there.
  std::vector<std::string> winners();

  /// Returns one choice for all sizes. Among the choices that lose to the default at no size, it
  /// has the best geometric mean.
  std::string winner_throughout();

  /// Bisects for the size from which `later`, the winner at `high`, beats `earlier`, the winner at
  /// `low`.
  std::size_t crossing(const std::string& earlier, std::size_t low, const std::string& later,
                       std::size_t high);

 private:
  /// The latest measurement of a choice. Times are geometric means over the sites.
  struct Form {
    std::size_t bytes = 0;
    double time = 0;
    double time_per_byte = 0;
    Protocol protocol = Protocol::shared;
  };

  std::string winner_at(std::size_t bytes);
  std::string front_runner();
  void disqualify(const std::string& choice);
  bool may_replace_default(const std::string& choice, std::size_t bytes);
  void enter(const std::string& choice);
  bool may_have_caught_up(const std::string& choice) const;
  void climb(std::string& choice);
  double regret(const std::string& choice) const;
  double least_regret() const;
  double best_time() const;
  double time_to_beat_default() const;

  Stopwatch& stopwatch_;
  const Field& field_;
  Acceptance acceptance_;
  bool pruning_;
  std::vector<std::string> climbers_;  // The best choice found so far from each starting point.
  std::map<std::string, Form> forms_;
  std::map<std::size_t, double> best_times_;  // For each size that has been searched.
  std::string holder_ = usual_choice;

  // The state of the search at the current size.
  std::size_t bytes_ = 0;
  std::map<std::string, std::vector<double>> times_;  // For each choice, by site.
  std::vector<double> least_times_;
  std::set<std::string> disqualified_;  // Choices that were fastest, but do not beat the default.
};

}  // namespace shmsim
