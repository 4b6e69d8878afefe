// The cases in which a recording is replayed. They come from a scenario without an operation.
#pragma once

#include "shmsim/tools/replay/prediction.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

inline constexpr std::size_t max_replayed_cases = 1000;

/// The scenario keys that apply to a recording.
std::vector<std::string_view> replay_keys();

/// The number of threads of each rank.
std::vector<int> threads_of(const Recording& recorded);

/// Adapts a scenario to a recording. It rejects keys that do not apply, sets the number of ranks,
/// and makes the recorded library the default. A placement without `:pe=N` gets a core for each
/// thread. Throws InputError.
void adapt_to(Scenario& scenario, const Recording& recorded);

/// Call `adapt_to` on the scenario first. Appends notes for the user to `notes`. Throws InputError.
std::vector<ResolvedCase> replay_cases(Scenario scenario, const Registry& registry,
                                       std::vector<std::string>& notes);

/// The identifying columns in which the cases differ, or with `all` every identifying column.
Grid identities_of(const std::vector<ResolvedCase>& cases, bool all);

/// A heading that describes the recording, the machines, and the values that all cases share.
std::string heading_of(const Recording& recorded, const std::vector<ResolvedCase>& cases,
                       const ReplayOptions& options);

}  // namespace shmsim
