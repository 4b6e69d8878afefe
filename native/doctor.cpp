#include "shmsim/native/doctor.hpp"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/native/launcher.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

/// Returns 0 if this user cannot create a file in /dev/shm.
std::size_t free_in_dev_shm() {
  constexpr const char* folder = "/dev/shm";
  return access(folder, W_OK | X_OK) == 0 ? std::filesystem::space(folder).available : 0;
}

}  // namespace

Diagnosis diagnose(const Messaging& messaging, int ranks) {
  const Cpus& cpus = Cpus::of_host();
  const LaunchResult trial =
      launch(round_robin_affinities(2), [](Transport&) { return std::string(); });
  std::size_t available = available_shared_memory();
  if (messaging.dev_shm_bytes > 0) available = std::min(available, free_in_dev_shm());
  return {.usable_cores = cpus.cores(),
          .usable_threads = static_cast<int>(cpus.threads().size()),
          .pin_failure = trial.pin_failure,
          .cma_refusal = trial.cma_refusal,
          .has_xpmem = access("/dev/xpmem", R_OK | W_OK) == 0,
          .shared_bytes_needed =
              std::max(queue_footprint(messaging, ranks), ranks * messaging.dev_shm_bytes),
          .shared_bytes_available = available};
}

}  // namespace shmsim::native
