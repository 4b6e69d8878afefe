// Runs numbered tasks in worker processes, for a caller that needs all their replies.
#pragma once

#include <numeric>
#include <vector>

#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"

namespace shmsim {

/// Returns the replies in the order of the tasks. The tasks start in reverse order: lists tend to
/// end with their largest task, which would otherwise run alone at the end.
inline std::vector<Reply> replies_to(std::size_t tasks, int workers,
                                     const std::function<std::string(std::size_t task)>& work,
                                     const OnProgress& on_progress = {}) {
  std::vector<std::size_t> order(tasks);
  std::iota(order.rbegin(), order.rend(), 0);
  std::vector<Reply> replies(tasks);
  std::size_t done = 0;
  run_in_workers(order, workers, work, [&](std::size_t task, Reply reply) {
    replies[task] = std::move(reply);
    if (on_progress) on_progress(++done, tasks);
  });
  return replies;
}

}  // namespace shmsim
