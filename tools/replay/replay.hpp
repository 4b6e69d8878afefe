// The commands `replay` and `explain` on a recording. They throw InputError before any work starts.
#pragma once

#include "shmsim/tools/replay/cases.hpp"

namespace shmsim {

/// The one table that a CSV or JSON result holds.
enum class ReplayTable : std::uint8_t { totals, calls, matrix };
inline constexpr std::array<std::string_view, 3> replay_table_names{"totals", "calls", "matrix"};

/// Runs `replay`, or `explain` if the options say so. Without `table`, text output has every table,
/// while CSV and JSON have one.
Report replay_recording(Recording recorded, Scenario scenario, const Registry& registry,
                        const ReplayOptions& options, std::optional<ReplayTable> table = {});

}  // namespace shmsim
