// Keeps timings comparable on a host that moves its virtual cores between physical ones.
//
// Two virtual cores may share a cache in one job and not in the next, which changes a small
// message's time threefold. A job therefore counts only if the latency between its first two ranks
// has its usual value.
#pragma once

#include "shmsim/native/launcher.hpp"

namespace shmsim::native {

/// The usual `CoreLatency::one_way_ns` between the first two of `affinities`. It is the median of a
/// few trial jobs, and is measured once per process.
double usual_core_latency_ns(std::span<const Affinity> affinities);

/// Like `launch`, but repeats the job while the latency is unusual or the host is busy. If the host
/// never settles, the outcome says so.
LaunchResult launch_until_stable(std::span<const Affinity> affinities, const Body& body);

}  // namespace shmsim::native
