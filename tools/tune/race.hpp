// Finds the best choice at each size of a series, from a small part of all the simulations.
//
// Sizes are taken in ascending order, and each learns from those before it. A choice that has lost
// sits out until its times so far allow that it has caught up, and only the algorithms that are
// near the front have their parameters varied, from where the last size left them.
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

  /// For each size: the choice that is least behind the best at the site where it does worst, of
  /// those that beat the library's own.
  std::vector<std::string> winners();

  /// Where one choice has to serve all sizes: the best in the geometric mean, of those that lose at
  /// none.
  std::string winner_throughout();

  /// The size from which `later`, the winner at `high`, is better than `earlier`, that at `low`.
  std::size_t crossing(const std::string& earlier, std::size_t low, const std::string& later,
                       std::size_t high);

 private:
  /// The last outing of a choice. Times are geometric means over the sites.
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
  std::vector<std::string> climbers_;  // For each start, the best that has been found from it.
  std::map<std::string, Form> forms_;
  std::map<std::size_t, double> best_times_;  // At the sizes that are over.
  std::string holder_ = usual_choice;

  // The size at hand.
  std::size_t bytes_ = 0;
  std::map<std::string, std::vector<double>> times_;  // At each site.
  std::vector<double> least_times_;
  std::set<std::string> disqualified_;  // Those that led, but do not beat the default.
};

}  // namespace shmsim
