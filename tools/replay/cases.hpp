// Where a recording is replayed: a scenario without an operation.
#pragma once

#include "shmsim/tools/replay/prediction.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

inline constexpr std::size_t max_replayed_cases = 1000;

/// The keys that mean something beside a recording.
std::vector<std::string_view> replay_keys();

/// Of each rank.
std::vector<int> threads_of(const Recording& recorded);

/// Refuses other keys, and gives the scenario the recording's ranks. Its library, unless it has
/// one, becomes that which was recorded. A placement without `:pe=N` gets a core for each thread.
/// Throws InputError.
void aim_at(Scenario& scenario, const Recording& recorded);

/// The scenario has been aimed. Adds what the user should know to `notes`. Throws InputError.
std::vector<ResolvedCase> replay_cases(Scenario scenario, const Registry& registry,
                                       std::vector<std::string>& notes);

/// What tells each case from the others, or with `all` whatever names it.
Grid identities_of(const std::vector<ResolvedCase>& cases, bool all);

/// The recording, the machines, and what all cases share.
std::string heading_of(const Recording& recorded, const std::vector<ResolvedCase>& cases,
                       const ReplayOptions& options);

}  // namespace shmsim
