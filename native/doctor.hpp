// Checks what this host allows, both for a native run and for the real library behind a profile.
#pragma once

#include <cstddef>
#include <string>

#include "shmsim/algorithms/config/messaging.hpp"

namespace shmsim::native {

struct Diagnosis {
  /// The cores and threads that this process may run on.
  int usable_cores = 0;
  int usable_threads = 0;
  /// Why a rank could not be pinned. Empty if pinning works.
  std::string pin_failure;
  /// Why the kernel refuses CMA between ranks, and what would allow it. Empty if it is allowed.
  std::string cma_refusal;
  bool has_xpmem = false;
  /// The memory for the queues of all ranks. Collectives on shared memory need further buffers.
  std::size_t shared_bytes_needed = 0;
  /// For a library that keeps its queues in /dev/shm, this is capped by the free space there.
  std::size_t shared_bytes_available = 0;
};

/// Starts a trial job of two ranks to find these out. Throws RunError if that job fails.
Diagnosis diagnose(const Messaging& messaging, int ranks);

}  // namespace shmsim::native
