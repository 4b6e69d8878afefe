// Measures one benchmark, on either back end.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/native/streaming_job.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/sim/kernel/observer.hpp"

namespace shmsim {

struct Network;

struct Measurement {
  /// The mean, minimum and maximum over the timed ranks of each rank's mean time. The time is for
  /// one call, for half a round trip, or for one message of a stream.
  double latency_us = 0;
  double min_us = 0;
  double max_us = 0;
  int iterations = 0;
  /// For a non-blocking call: the computation within `latency_us`, and the time without any.
  double compute_us = 0;
  double pure_us = 0;

  /// The algorithm that executed, without parameters. Empty for point to point.
  std::string ran;
  /// The library's published behaviour does not cover the call.
  bool extrapolated = false;
  /// The reasons for `ran`, a line each. Empty for a collective.
  std::vector<std::string> reasons;
  /// The protocol of the largest message.
  Protocol protocol = Protocol::shared;
  /// The results were compared with the right values. Wrong ones throw RunError.
  bool verified = false;
  /// Set only by a verified run of `gups`.
  std::size_t checked_updates = 0;
  std::size_t lost_updates = 0;

  // The remaining fields concern only native runs. Each should be reported to the user in a note.

  /// Ranks shared a hardware thread, so the times are not comparable with any other.
  bool oversubscribed = false;
  /// Other work took over a tenth of a rank's core.
  bool host_was_busy = false;
  /// The host ran the first two ranks on cores that were nearer or farther apart than in this
  /// process's other runs.
  bool cores_moved = false;
  /// Why the kernel refused CMA, if the library would have used it.
  std::string cma_refusal;
  /// Which rank could not be pinned, and why.
  std::string pin_failure;
  /// The name and version of the real MPI library that was timed. Empty if shmsim's code ran.
  std::string real_library;
};

/// How the ranks' times are combined into one.
enum class Objective : std::uint8_t { mean, max };
inline constexpr std::array<std::string_view, 2> objective_names{"mean", "max"};

inline double time_of(const Measurement& measurement, Objective objective) {
  return objective == Objective::max ? measurement.max_us : measurement.latency_us;
}

/// Observes the calls of a simulated benchmark without changing their times.
class CallObserver {
 public:
  virtual ~CallObserver() = default;

  /// The observer to attach to the whole simulation, or null.
  virtual sim::Observer* observer() { return nullptr; }
  // Called before and after each timed call of each rank. `call` counts from 0.
  virtual void entering(Comm& comm, int call) = 0;
  virtual void leaving(Comm& comm, int call) = 0;
  /// Called at the end, if the first `calls` have turned out to be warm-up and do not count.
  virtual void discard(int /*calls*/) {}
};

/// A measurement that has only the times. `call_us` is each active rank's mean time for a call.
Measurement with_times(const Benchmark& benchmark, int ranks, std::span<const double> call_us);

/// Each active rank's part of the caches: its L2, and its share of an L3.
std::vector<std::size_t> cache_shares(const Benchmark& benchmark, const Topology& topology,
                                      std::span<const Location> placement);

/// Starts the other job that the benchmark asks for, on the host's free cores. It may be empty.
native::StreamingJob start_other_job(const Benchmark& benchmark, const Topology& host,
                                     const Placement& placement);

// Both run one rank for each entry of the placement, and throw InputError or RunError.

Measurement measure_simulated(const Benchmark& benchmark, const Library& library,
                              const Topology& topology, const MachineParameters& parameters,
                              const Placement& placement, CallObserver* observer = nullptr,
                              const Network* network = nullptr);

/// `host` is this machine. A placement may name a hardware thread more than once.
Measurement measure_native(const Benchmark& benchmark, const Library& library, const Topology& host,
                           const Placement& placement);

}  // namespace shmsim
