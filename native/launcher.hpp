// Runs a native job: pinned processes, each with a transport.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "shmsim/native/processes.hpp"
#include "shmsim/native/transport.hpp"

namespace shmsim::native {

/// Where a rank runs.
struct Affinity {
  Location location;
  unsigned os_index = 0;  ///< The operating system's number for the hardware thread.
};

/// Assigns ranks round robin to the usable hardware threads, for jobs whose placement does not
/// matter.
std::vector<Affinity> round_robin_affinities(int ranks);

bool is_oversubscribed(std::span<const Affinity> affinities);

/// A rank that ran for less than this share of the time has had to share its core with other work.
inline constexpr double least_cpu_share = 0.9;

struct LaunchResult {
  std::vector<std::string> reports;  ///< What each rank's body returned.
  bool oversubscribed = false;
  bool host_was_busy = false;  ///< Another process took a significant share of some rank's core.
  /// The latency between the cores was unusual. Only `launch_until_stable` checks this.
  bool cores_moved = false;
  std::string pin_failure;  ///< Empty if every rank was pinned.
  std::string cma_refusal;  ///< Empty if the kernel allows CMA.
};

using Body = std::function<std::string(Transport&)>;

/// Runs `body` on one rank for each entry of `affinities`. Throws as `run_processes` does, and also
/// on a deadlock.
LaunchResult launch(std::span<const Affinity> affinities, const Body& body);

}  // namespace shmsim::native
