// The child processes of a job, which end together.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "shmsim/base/errors.hpp"

namespace shmsim::native {

/// Ctrl-C or SIGTERM ended the job: the user wants no further one either.
class Interrupted : public RunError {
 public:
  explicit Interrupted(int its_signal);

  int signal;
};

/// Forks a process for each rank, and returns what `body` returned in each. If one throws or dies,
/// this ends the others and throws InputError or RunError. None outlives the call or the caller.
std::vector<std::string> run_processes(int ranks, const std::function<std::string(int)>& body);

}  // namespace shmsim::native
