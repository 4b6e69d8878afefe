// The commands whose workload is a recording. All throw InputError before any work starts.
#pragma once

#include "shmsim/scenarios/place/search.hpp"
#include "shmsim/scenarios/replay/cases.hpp"
#include "shmsim/scenarios/tune/tune.hpp"

namespace shmsim {

/// The one table that a CSV or JSON result holds.
enum class ReplayTable : std::uint8_t { totals, calls, matrix };
inline constexpr std::array<std::string_view, 3> replay_table_names{"totals", "calls", "matrix"};

/// `replay`, or `explain` if the options say so. By default people get every table, programs one.
Report replay_recording(Recording recorded, Scenario scenario, const Registry& registry,
                        const ReplayOptions& options, std::optional<ReplayTable> table = {});

/// The product is a rankfile, which will be written to `rankfile` unless that is empty.
Report place_recording(Recording recorded, Scenario scenario, const Registry& registry,
                       const ReplayOptions& options, PlaceOptions search,
                       const std::string& rankfile);

/// Tunes the collectives, rank counts and sizes that the application uses.
Report tune_recording(const Recording& recorded, Scenario scenario, const Registry& registry,
                      TuneOptions options, const OnProgress& on_progress = {});

}  // namespace shmsim
