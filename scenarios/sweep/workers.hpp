// Runs numbered tasks in forked processes, so that they use every core and a crash loses only one
// task. A task returns a value of any type that converts to and from `nlohmann::json`.
#pragma once

#include <cstddef>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "shmsim/scenarios/sweep/sweep.hpp"

namespace shmsim {

// Journals store a measurement in this form too.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, latency_us, min_us, max_us, iterations, compute_us,
                                   pure_us, ran, extrapolated, reasons, protocol, verified,
                                   checked_updates, lost_updates, oversubscribed, host_was_busy,
                                   cores_moved, cma_refusal, pin_failure, real_library)

template <class Value>
struct TaskResult {
  std::optional<Value> value;
  std::string failure;  ///< Why there is no value.
};

/// The untyped form of `run_in_workers`.
void run_json_tasks(std::span<const std::size_t> tasks, int workers,
                    const std::function<nlohmann::json(std::size_t)>& work,
                    const std::function<void(std::size_t, TaskResult<nlohmann::json>)>& done);

/// Calls `work(task)` for each task, starting them in order, in at most `workers` processes. If
/// that is 0, there is one for each hardware thread. Calls `done(task, TaskResult)` in this process
/// as each task ends. Throws RunError if no process can start.
template <class Work, class Done>
void run_in_workers(std::span<const std::size_t> tasks, int workers, const Work& work, Done done) {
  using Value = std::invoke_result_t<Work, std::size_t>;
  run_json_tasks(tasks, workers, work, [&](std::size_t task, TaskResult<nlohmann::json> untyped) {
    TaskResult<Value> result{.failure = std::move(untyped.failure)};
    if (untyped.value) result.value = untyped.value->template get<Value>();
    done(task, std::move(result));
  });
}

/// Returns the results of tasks 0 to `tasks` - 1. They start in reverse order: lists tend to end
/// with their largest task, which would otherwise run alone at the end.
template <class Work>
auto map_in_workers(std::size_t tasks, int workers, Work work, const OnProgress& on_progress = {}) {
  std::vector<std::size_t> order(tasks);
  std::iota(order.rbegin(), order.rend(), 0);
  std::vector<TaskResult<std::invoke_result_t<Work, std::size_t>>> results(tasks);
  std::size_t done = 0;
  if (on_progress) on_progress(done, tasks);
  run_in_workers(order, workers, work, [&](std::size_t task, auto result) {
    results[task] = std::move(result);
    if (on_progress) on_progress(++done, tasks);
  });
  return results;
}

}  // namespace shmsim
