// Replays a recording on one machine, with one library and placement.
#pragma once

#include <map>
#include <set>

#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/sim/kernel/observer.hpp"
#include "shmsim/tools/replay/recording.hpp"

namespace shmsim {

struct ReplayOptions {
  double speed = 1;        ///< Compute speed, relative to the machine that recorded.
  bool explained = false;  ///< Also collect the algorithms that run, and a breakdown of the time.
  StatedTraffic traffic;
  bool keeps_pauses = false;  ///< The time between calls that is not CPU time passes too.
};

inline ReplayOptions with_explanation(ReplayOptions options) {
  options.explained = true;
  return options;
}

/// The calls of one function whose sizes round up to one power of two. Times are means over ranks.
struct CallTimes {
  std::string function;
  std::size_t bytes = 0;
  std::uint64_t calls = 0;
  double seconds = 0;
  double imbalance_s = 0;
  double recorded_s = 0;
  std::set<std::string> ran;  ///< Algorithms or protocols, if explained.
};

struct Prediction {
  /// The part of `total_s` that comes from the recording, and not from the model.
  double given_s() const { return compute_s - stalled_s; }

  double total_s = 0;  ///< The slowest rank's time. The other times are means over the ranks.
  double compute_s = 0;
  double mpi_s = 0;
  double imbalance_s = 0;        ///< The part of `mpi_s` before a call's last participant arrives.
  double stalled_s = 0;          ///< The part of `compute_s` that its memory traffic adds.
  double memory_bytes = 0;       ///< What the computation of all ranks fetches from memory.
  std::uint64_t messages = 0;    ///< With those that collectives send.
  std::vector<CallTimes> calls;  ///< The longest first.

  // These are set only if `ReplayOptions::explained` is.
  std::array<double, sim::activity_names.size()> activities_s{};  ///< They add up to `mpi_s`.
  std::map<std::string, double> loads;  ///< The share of the run for which each link is busy.
};

/// The case's operation is ignored. Throws RunError.
Prediction predict(const Recording& recorded, const ResolvedCase& resolved,
                   const ReplayOptions& options);

/// Runs the cases in parallel, in worker processes. Throws RunError.
std::vector<Prediction> predict_all(const Recording& recorded,
                                    const std::vector<ResolvedCase>& cases,
                                    const ReplayOptions& options, int workers);

}  // namespace shmsim
