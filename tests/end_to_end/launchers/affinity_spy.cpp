// Preloaded into a launcher, so that it can bind ranks to CPUs that this host lacks. The CPUs of a
// process go to the file `$AFFINITY_FOLDER/PID` instead of to the kernel.
#include <cstdlib>
#include <fstream>
#include <string>

#include <sched.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int sched_setaffinity(pid_t pid, std::size_t bytes, const cpu_set_t* cpus) noexcept {
  const char* folder = std::getenv("AFFINITY_FOLDER");
  if (folder == nullptr) std::abort();
  std::ofstream file(std::string(folder) + '/' + std::to_string(pid != 0 ? pid : getpid()));
  for (std::size_t cpu = 0; cpu < 8 * bytes; ++cpu) {
    if (CPU_ISSET_S(cpu, bytes, cpus)) file << ' ' << cpu;
  }
  return 0;
}
