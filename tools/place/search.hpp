// Finds a good placement for an application.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "shmsim/tools/place/application.hpp"

namespace shmsim {

/// What the search does with the layouts that `EvenSpread` admits.
enum class Spreading : std::uint8_t {
  ignored,
  tried,     ///< One of them is a start, since computation may need the bandwidth.
  required,  ///< No other is tried. This is for computation whose memory traffic is not known.
};

struct PlaceOptions {
  Objective objective = Objective::mean;
  int tries = 0;                    ///< Moves to simulate. 0 derives it from the workload.
  std::vector<std::string> starts;  ///< Placements to begin from, besides the standard policies.
  Spreading spreading = Spreading::ignored;
};

struct PlacementCandidate {
  std::string origin;     ///< `policy`, `given`, `spread`, `partition` or `search`.
  std::string placement;  ///< As a user would type it.
  Measurement measurement;
};

struct PlacementResults {
  const PlacementCandidate& best() const { return candidates[winner]; }
  /// The speedup over the first candidate.
  double speedup(const PlacementCandidate& candidate, Objective objective) const;

  /// All have exact measurements. The first is the policy `core`, unless the ranks had to be
  /// spread.
  std::vector<PlacementCandidate> candidates;
  std::size_t winner = 0;
  /// Starting placements that break the search's constraints, and were not tried.
  std::vector<std::string> refused_starts;
};

/// Measures the standard policies and a partition of the communication graph, and then hill-climbs
/// from the best. The result depends on the seed, but not on the number of workers. Throws
/// RunError.
PlacementResults search_placements(const Application& application, const PlaceOptions& options,
                                   const Controls& controls);

/// Tells the user why a start was not tried.
std::string note_on_refused(const std::string& start, const PlaceOptions& options);

/// Measures the application under each placement, in parallel. Throws RunError.
std::vector<Measurement> measure_all(const Application& application,
                                     const std::vector<std::string>& placements,
                                     Application::Precision precision, int workers);

}  // namespace shmsim
