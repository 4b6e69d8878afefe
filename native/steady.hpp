// Keeps timings comparable on a host that moves its virtual cores between physical ones.
//
// Two virtual cores may share a cache in one job and not in the next, which changes a small
// message's time threefold. A job therefore counts only if the latency between its first two ranks
// has its usual value.
#pragma once

#include "shmsim/native/launcher.hpp"

namespace shmsim::native {

/// The usual `Bounce::one_way_ns` between the first two of `seats`. It is the median of a few trial
/// jobs, and is measured once per process.
double usual_bounce_ns(std::span<const Seat> seats);

/// Like `launch`, but repeats the job while the latency is unusual or the host is busy. If the host
/// never settles, the outcome says so.
Outcome launch_steadily(std::span<const Seat> seats, const Body& body);

}  // namespace shmsim::native
