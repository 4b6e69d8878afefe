// Recovers the arguments of a collective from the volumes that Score-P counts.
#pragma once

#include "shmsim/trace/recording/otf2/scorep_trace.hpp"

namespace shmsim::recording {

// The actions that these take are those of `ScorepCalls`.

/// Whether the call is a vector form or a scan.
bool is_uneven(const Action& action);

/// Sets the operation and the sizes. `groups` are those of the communicator, seen from `rank`.
void size_even_call(Action& action, const Definitions::Groups& groups, std::uint64_t rank);

/// The same, and lists the blocks in the event.
void size_uneven_call(Action& action, Event& event, const UnevenCall& call,
                      const Definitions& definitions, std::uint64_t rank);

}  // namespace shmsim::recording
