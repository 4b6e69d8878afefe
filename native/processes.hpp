// The child processes of a job, which end together.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "shmsim/base/errors.hpp"

namespace shmsim::native {

/// Thrown when Ctrl-C or SIGTERM ends a job. The caller should not start any further job.
class Interrupted : public RunError {
 public:
  explicit Interrupted(int its_signal);

  int signal;
};

/// Forks a process for each rank, and returns what `body` returned in each. If a rank throws or
/// dies, this kills the others and throws InputError or RunError. No rank outlives the call or the
/// calling process.
std::vector<std::string> run_processes(int ranks, const std::function<std::string(int)>& body);

}  // namespace shmsim::native
