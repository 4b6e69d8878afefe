// What this host allows a native run, and the real library of a profile.
#pragma once

#include <cstddef>
#include <string>

#include "shmsim/algorithms/profiles/messaging.hpp"

namespace shmsim::native {

struct Diagnosis {
  /// Those that this process may run on.
  int usable_cores = 0;
  int usable_threads = 0;
  /// Why a rank could not be pinned. Empty if pinning works.
  std::string pin_failure;
  /// Why the kernel refuses CMA between ranks, and what would allow it. Empty if it is allowed.
  std::string cma_refusal;
  bool has_xpmem = false;
  /// For the queues of all ranks. Collectives on shared memory add buffers of their own.
  std::size_t shared_bytes_needed = 0;
  /// For a library that keeps its queues in /dev/shm, no more than is free there.
  std::size_t shared_bytes_available = 0;
};

/// Finds out by starting a job of two ranks. Throws RunError if not even that is possible.
Diagnosis diagnose(const Messaging& messaging, int ranks);

}  // namespace shmsim::native
