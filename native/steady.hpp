// Times that can be compared, on a host that moves its virtual cores between physical ones.
//
// Two such cores may share a cache in one job and not in the next, which changes a small message's
// time threefold. So a job counts only while its first two ranks are as far apart as usual.
#pragma once

#include "shmsim/native/launcher.hpp"

namespace shmsim::native {

/// `Bounce::one_way_ns` of the first two seats: the median of a few jobs, found once in a process.
double usual_bounce_ns(std::span<const Seat> seats);

/// As `launch`, but may run the body several times. If the host never settles, the outcome says so.
Outcome launch_steadily(std::span<const Seat> seats, const Body& body);

}  // namespace shmsim::native
