#include "shmsim/native/stable_launch.hpp"

#include <map>
#include <new>

#include "shmsim/algorithms/transport/access.hpp"
#include "shmsim/base/statistics.hpp"
#include "shmsim/native/core_latency.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t trial_jobs = 9;
constexpr int least_attempts = 3;
constexpr std::chrono::milliseconds retry_period{200};

/// Measures the latency between ranks 0 and 1 before and after a job's body. The results are in
/// memory that the ranks share with the launcher.
class LatencyCheck {
 public:
  LatencyCheck() : memory_(sizeof(State)), state_(*new(memory_.data()) State) {}

  /// Collective. Every rank returns what rank 0 has measured.
  double measure(Transport& transport) {
    const std::uint64_t measurements = measurements_++;
    if (transport.rank() < 2) {
      const double ns = state_.latency.one_way_ns(transport.rank());
      if (transport.rank() == 0) {
        state_.ns[measurements] = ns;
        Transport::store(&state_.measurements, measurements + 1, release);
      }
    }
    wait_for_count(transport, &state_.measurements, measurements + 1);
    return state_.ns[measurements];
  }

  double before_ns() const { return state_.ns[0]; }
  double after_ns() const { return state_.ns[1]; }

 private:
  struct State {
    CoreLatency latency;
    Word measurements{};
    std::array<double, 2> ns{};
  };

  InheritedMemory memory_;
  State& state_;
  std::uint64_t measurements_ = 0;
};

}  // namespace

double usual_core_latency_ns(std::span<const Affinity> affinities) {
  static std::map<std::pair<unsigned, unsigned>, double> known;
  const auto [entry, is_new] = known.try_emplace({affinities[0].os_index, affinities[1].os_index});
  if (!is_new) return entry->second;
  std::vector<double> times(trial_jobs);
  for (double& ns : times) {
    LatencyCheck latency_check;
    launch(affinities.first(2), [&](Transport& transport) {
      if (!transport.is_oversubscribed()) latency_check.measure(transport);
      return std::string();
    });
    ns = latency_check.before_ns();
  }
  return entry->second = median(times);
}

LaunchResult launch_until_stable(std::span<const Affinity> affinities, const Body& body) {
  if (affinities.size() < 2 || is_oversubscribed(affinities)) return launch(affinities, body);
  const double usual_ns = usual_core_latency_ns(affinities);
  const Clock::time_point deadline = Clock::now() + retry_period;
  for (int attempt = 1;; ++attempt) {
    const bool is_last = attempt >= least_attempts && Clock::now() > deadline;
    LatencyCheck latency_check;
    LaunchResult result = launch(affinities, [&](Transport& transport) {
      if (transport.is_oversubscribed()) return body(transport);
      if (!CoreLatency::is_alike(latency_check.measure(transport), usual_ns) && !is_last)
        return std::string();
      std::string report = body(transport);
      latency_check.measure(transport);
      return report;
    });
    result.cores_moved = result.pin_failure.empty() &&
                         !(CoreLatency::is_alike(latency_check.before_ns(), usual_ns) &&
                           CoreLatency::is_alike(latency_check.after_ns(), usual_ns));
    if (is_last || !(result.cores_moved || result.host_was_busy)) return result;
  }
}

}  // namespace shmsim::native
