#include "trials.hpp"

#include <csignal>

#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::test {
namespace {

/// Ends the process, naming the trial, if it takes 20 seconds: native ranks in a deadlock
/// would spin for ever.
class Watchdog {
 public:
  explicit Watchdog(std::string_view trial) {
    message_bytes = fmt::format("stuck in {}\n", trial).copy(message.data(), message.size());
    std::signal(SIGALRM, [](int) {
      _exit(write(STDERR_FILENO, message.data(), message_bytes) > 0 ? 1 : 2);
    });
    alarm(20);
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { alarm(0); }

 private:
  static inline std::array<char, 256> message;
  static inline std::size_t message_bytes;
};

}  // namespace

std::string run_trials(Comm& comm, const std::vector<Trial>& trials) {
  std::set<std::string_view> names;
  std::uint32_t seed = 0;
  for (const Trial& trial : trials) {
    const std::string description = fmt::format(
        "{} {}, margin {}, on {} ranks of {}", name_of(trial.problem.collective, collective_names),
        describe(trial), trial.problem.margin, comm.size(), comm.transport().size());
    const Watchdog watchdog(description);
    try {
      if (const Algorithm* ran = run_trial(comm, trial, ++seed)) names.insert(ran->name);
    } catch (const std::exception& error) {
      throw RunError("{}: {}", description, error.what());
    } catch (Deadlocked& stalled) {
      stalled.waiting_for += fmt::format(" in {}", description);
      throw;
    }
  }
  std::string ran = "\n";
  for (const std::string_view name : names) ran += fmt::format("{}\n", name);
  return ran;
}

}  // namespace shmsim::test
