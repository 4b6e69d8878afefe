#include "shmsim/tools/replay/prediction.hpp"

#include <nlohmann/json.hpp>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/scenarios/sweep/workers.hpp"
#include "shmsim/tools/replay/rank_replay.hpp"

namespace shmsim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTimes, function, bytes, calls, seconds, imbalance_s,
                                   recorded_s, ran)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Prediction, total_s, compute_s, mpi_s, imbalance_s, stalled_s,
                                   memory_bytes, messages, calls, activities_s, loads)

namespace {

/// Sums the time of each activity inside MPI calls, and the load of each link.
class ActivityObserver final : public sim::Observer {
 public:
  ActivityObserver(const ReplayState& state, Prediction& prediction)
      : state_(state), prediction_(prediction) {}

  void spent(int rank, sim::Activity activity, Instant from, Instant until,
             sim::Cause /*cause*/) override {
    if (!state_.in_mpi[rank]) return;
    prediction_.activities_s[static_cast<std::size_t>(activity)] +=
        in_seconds(until - from) / state_.recorded.ranks();
  }

  void loaded(int rank, std::string_view resource, Duration busy) override {
    if (rank < state_.recorded.ranks() && state_.has_started[rank]) {
      prediction_.loads[std::string(resource)] += in_seconds(busy);
    }
  }

 private:
  const ReplayState& state_;
  Prediction& prediction_;
};

}  // namespace

Prediction predict(const Recording& recorded, const ResolvedCase& resolved,
                   const ReplayOptions& options) {
  ReplayState state{recorded, options,
                    schedules_of(resolved.library->name(), recorded.definitions.library)};
  state.cores = cores_of_ranks(recorded, resolved);
  Prediction prediction;
  ActivityObserver observer(state, prediction);
  const auto body = [&](Comm& world) {
    replay_rank(world, state);
    return std::string();
  };
  run_simulated(*resolved.library, resolved.machine->topology(), resolved.machine->parameters(),
                *resolved.placement, body,
                {.observer = options.explained ? &observer : nullptr,
                 .network = resolved.network.get(),
                 .streaming_cores = value_in(resolved.asked.benchmark, streaming_cores)});

  const double ranks = recorded.ranks();
  prediction.total_s = in_seconds(state.slowest);
  prediction.compute_s = state.compute.seconds / ranks;
  prediction.stalled_s = state.compute.stalled_s / ranks;
  prediction.memory_bytes = state.compute.memory_bytes;
  prediction.messages = state.messages;
  for (const auto& [key, sum] : state.totals) {
    prediction.calls.push_back({recorded.definitions.functions[key.first], key.second, sum.calls,
                                sum.seconds / ranks, sum.imbalance_s / ranks,
                                sum.recorded_s / ranks, sum.ran});
    prediction.mpi_s += sum.seconds / ranks;
    prediction.imbalance_s += sum.imbalance_s / ranks;
  }
  std::ranges::sort(prediction.calls, {}, [](const CallTimes& times) {
    return std::tuple(-times.seconds, times.function, times.bytes);
  });
  for (auto& [link, load] : prediction.loads) load /= prediction.total_s;
  return prediction;
}

std::vector<Prediction> predict_all(const Recording& recorded,
                                    const std::vector<ResolvedCase>& cases,
                                    const ReplayOptions& options, int workers) {
  const auto work = [&](std::size_t task) { return predict(recorded, cases[task], options); };
  std::vector<Prediction> predictions;
  for (const auto& reply : map_in_workers(cases.size(), workers, work)) {
    if (!reply.value) {
      std::string text = reply.failure;
      for (const std::string& note : recorded.notes()) text += '\n' + note;
      throw RunError("the replay failed: {}", text);
    }
    predictions.push_back(*reply.value);
  }
  return predictions;
}

}  // namespace shmsim
