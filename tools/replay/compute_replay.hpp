// Replays the computation between one rank's calls, on the cores of its threads.
#pragma once

#include "shmsim/algorithms/transport/any_transport.hpp"
#include "shmsim/sim/compute_engine.hpp"
#include "shmsim/tools/replay/prediction.hpp"

namespace shmsim {

/// Where one rank computes.
struct RankCores {
  std::vector<Location> cores;
  RankCaches caches;
  std::int64_t threads = 1;  ///< They take turns if they outnumber the cores.
};

/// Gives each thread a core, as far as the placement has them, and an equal share of its L3.
std::vector<RankCores> cores_of_ranks(const Recording& recorded, const ResolvedCase& resolved);

/// Sums over all ranks.
struct ComputeTotals {
  double seconds = 0;
  double stalled_s = 0;
  double memory_bytes = 0;
};

class ComputeReplay {
 public:
  /// The transport must be a simulated one.
  ComputeReplay(AnyTransport& transport, const TrafficProfile& profile, const RankCores& place,
                const ReplayOptions& options, ComputeTotals& totals);

  /// Begins the computation before the event's call. The rank may then write what it sends next.
  void begin(const Event& event);
  void complete();
  /// Enters the event's call.
  void call(const Event& event);

 private:
  void pause_before(const Event& event);
  const TrafficRates& rates_of(const Event& event);

  AnyTransport& transport_;
  const TrafficProfile& profile_;
  const RankCores& place_;
  const ReplayOptions& options_;
  ComputeTotals& totals_;
  std::map<recording::StretchKind, TrafficRates> rates_;
  sim::ComputeEngine engine_;
  sim::Computation work_;
  Instant began_;
  std::optional<recording::Nanoseconds> last_left_;  // In the recording.
};

}  // namespace shmsim
