// Runs numbered tasks in worker processes, for a caller that needs all their replies.
#pragma once

#include <numeric>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"

namespace shmsim {

/// In the order of the tasks. The last start first, since lists tend to end in their biggest, and
/// no worker should be left alone with that at the end.
inline std::vector<Reply> replies_to(std::size_t tasks, int jobs,
                                     const std::function<std::string(std::size_t task)>& work,
                                     const OnProgress& on_progress = {}) {
  std::vector<std::size_t> order(tasks);
  std::iota(order.rbegin(), order.rend(), 0);
  std::vector<Reply> replies(tasks);
  std::size_t done = 0;
  run_in_workers(order, jobs, work, [&](std::size_t task, Reply reply) {
    replies[task] = std::move(reply);
    if (on_progress) on_progress(++done, tasks);
  });
  return replies;
}

}  // namespace shmsim
