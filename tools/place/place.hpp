// The command `place`, from a scenario or a communication matrix to its report.
#pragma once

#include "shmsim/tools/place/search.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

inline constexpr std::size_t max_placed_cases = 100;

/// Keeps one of the cases that differ only in their start. Throws InputError if they cannot be
/// placed.
void narrow_to_searches(std::vector<ResolvedCase>& cases, const PlaceOptions& options);

/// Makes the placement's rankfile the report's product, and returns the advice on how to use it.
/// `scope` follows the word "Best".
std::string recommend(const Application& application, const std::string& placement,
                      std::string_view scope, const std::string& rankfile, Report& report);

/// The scenario's placements are further starts. If there is a matrix, it stands for the operation.
Report place_scenario(Scenario scenario, const Registry& registry,
                      const std::optional<TrafficMatrix>& matrix, PlaceOptions options,
                      const std::string& rankfile, const OnProgress& on_progress = {});

}  // namespace shmsim
