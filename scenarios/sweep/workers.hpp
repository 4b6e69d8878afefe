// Runs tasks in forked processes, so that they use every core and a crash loses only one task.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace shmsim {

struct Reply {
  bool succeeded = false;
  std::string text;  ///< What the task returned, or why it failed.
};

/// Calls `work` for each task, starting them in order, in at most `workers` processes that die with
/// this one. If `workers` is 0, there is one for each hardware thread. Calls `done` in this process
/// as each task ends. Throws RunError if no process can start.
void run_in_workers(std::span<const std::size_t> tasks, int workers,
                    const std::function<std::string(std::size_t task)>& work,
                    const std::function<void(std::size_t task, Reply reply)>& done);

}  // namespace shmsim
