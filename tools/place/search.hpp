// Finds a good placement for an application.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/benchmarks/objective.hpp"
#include "shmsim/tools/place/application.hpp"

namespace shmsim {

struct PlaceOptions {
  Objective objective = Objective::mean;
  int tries = 0;                    ///< Moves to simulate; 0 for a number that suits the ranks.
  std::vector<std::string> starts;  ///< Placements to begin from, besides the standard policies.
  /// Try only the layouts of `EvenSpread`, since the simulation leaves out the memory traffic of
  /// the computation.
  bool spread_evenly = false;
};

struct Contender {
  std::string origin;     ///< `policy`, `given`, `spread`, `partition` or `search`.
  std::string placement;  ///< As a user would type it.
  Measurement measurement;
};

struct Standings {
  const Contender& best() const { return contenders[winner]; }
  /// Over the first contender.
  double speedup(const Contender& contender, Objective objective) const;

  /// All were measured exactly. The first is `core`, unless ranks had to be spread.
  std::vector<Contender> contenders;
  std::size_t winner = 0;
  std::vector<std::string> refused_starts;  ///< Those that the search may not recommend.
};

/// Measures the standard policies and a partition of the communication graph, and then climbs from
/// the best. The result depends on the seed, and not on the jobs. Throws RunError.
Standings search_placements(const Application& application, const PlaceOptions& options,
                            const Controls& controls);

/// Tells the user why a start was not tried.
std::string note_on_refused(const std::string& start, const PlaceOptions& options);

/// The application under each placement, side by side. Throws RunError.
std::vector<Measurement> measure_all(const Application& application,
                                     const std::vector<std::string>& placements,
                                     Application::Precision precision, int jobs);

}  // namespace shmsim
