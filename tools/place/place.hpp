// The command `place`, from a scenario, a communication matrix or a recording to its report. It
// throws InputError before any work starts.
#pragma once

#include "shmsim/tools/place/search.hpp"
#include "shmsim/tools/replay/cases.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

inline constexpr std::size_t max_placed_cases = 100;

/// The scenario's placements are starting points of one search, so this keeps only the cases with
/// the first of them. Throws InputError if the cases cannot be placed.
void narrow_to_searches(std::vector<ResolvedCase>& cases, const PlaceOptions& options);

/// Stores the placement's rankfile and its deployment in the report, and returns advice on how to
/// use it. In that text, `scope` follows the word "Best".
std::string recommend(const Application& application, const std::string& placement,
                      std::string_view scope, const std::string& rankfile, Report& report);

/// A sentence on the speedups of one case or more over the placement `baseline`.
std::string placement_gain(const std::vector<double>& speedups, const std::string& baseline);

/// The scenario's placements are additional starting points. A matrix, if given, replaces the
/// operation.
Report place_scenario(Scenario scenario, const Registry& registry,
                      const std::optional<TrafficMatrix>& matrix, PlaceOptions options,
                      const std::string& rankfile, const OnProgress& on_progress = {});

/// The product is a rankfile, which will be written to `rankfile` unless that is empty.
Report place_recording(Recording recorded, Scenario scenario, const Registry& registry,
                       const ReplayOptions& options, PlaceOptions search,
                       const std::string& rankfile);

}  // namespace shmsim
