#include "shmsim/native/doctor.hpp"

#include "shmsim/algorithms/queues/catalogue.hpp"
#include "shmsim/native/cpus.hpp"
#include "shmsim/native/launcher.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {

Diagnosis diagnose(const Messaging& messaging, int ranks) {
  const Cpus& cpus = Cpus::of_host();
  const Outcome trial = launch(any_seats(2), [](Transport&) { return std::string(); });
  return {.usable_cores = cpus.cores(),
          .usable_threads = static_cast<int>(cpus.threads().size()),
          .pin_failure = trial.pin_failure,
          .cma_refusal = trial.cma_refusal,
          .shared_bytes_needed = queue_footprint(messaging, ranks),
          .shared_bytes_available = available_shared_memory()};
}

}  // namespace shmsim::native
