// The algorithms of non-blocking and persistent collectives. A library builds these from messages
// alone, as a schedule, and chooses among them by other rules than for its blocking calls.
#pragma once

#include "shmsim/algorithms/comm.hpp"

namespace shmsim {

/// Open MPI's component libnbc, or the schedules of MPICH and the libraries that derive from it.
enum class Schedules : std::uint8_t { libnbc, mpich };

/// Takes the names of two profiles. shmsim's own library has no schedules, and leaves these calls
/// to the one that was recorded.
Schedules schedules_of(std::string_view replayed, std::string_view recorded);

/// The algorithm, as a user would type it.
std::string_view select_schedule(Schedules schedules, const Shape& shape, bool in_place);

/// `algorithm` comes from `select_schedule`.
void run_schedule(Comm& comm, const Call& call, std::string_view algorithm);

}  // namespace shmsim
