// Finds the fastest choice at each size for one rank count after another, in ascending order.
//
// Simulations grow costly with the ranks, but the order of the choices changes slowly. So a choice
// runs only where it was close to the best, on fewer ranks or at the last size. One that is skipped
// is assumed to catch up a little with each rank count, so that it runs again in time.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "shmsim/tools/tune/candidates.hpp"

namespace shmsim {

class Race {
 public:
  struct Lead {
    std::size_t from_bytes = 0;
    std::string choice;
  };

  explicit Race(std::vector<std::string> choices) : choices_(std::move(choices)) {}

  /// A series has the sizes of the last one, or only the first of them. The first lead starts at 0
  /// bytes. `spans_more` says that the ranks span a further level of the topology than the last
  /// time.
  std::vector<Lead> run(SeriesTimer& timer, const Candidates& candidates, bool spans_more);

 private:
  /// For each choice, its time divided by the best.
  using Standings = std::map<std::string, double>;

  double expected(const std::string& choice, std::size_t size, const Standings& smaller) const;
  std::vector<std::string> starters(std::size_t size, const Standings& smaller,
                                    const std::string& leader, bool spans_more,
                                    const std::function<bool(const std::string&)>& may_run) const;

  std::vector<std::string> choices_;
  std::vector<Standings> standings_;  // For each size.
};

}  // namespace shmsim
