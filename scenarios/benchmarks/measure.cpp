#include "shmsim/scenarios/benchmarks/measure.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "shmsim/base/errors.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/native/stable_launch.hpp"
#include "shmsim/native/system.hpp"
#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"
#include "shmsim/scenarios/benchmarks/convergence.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/scenarios/benchmarks/shortcuts.hpp"
#include "shmsim/scenarios/benchmarks/timing.hpp"
#include "shmsim/scenarios/benchmarks/warmup.hpp"

namespace shmsim {
namespace {

struct Timing {
  int calls = 0;
  Duration total{};
};

/// What an active rank returns, copied as raw bytes.
struct RankReport {
  Timing timing;
  Traffic traffic;
  CallDetails details;
};

struct TimedJob {
  Measurement measurement;
  std::vector<double> call_us;  ///< Each active rank's mean.
};

/// Makes a rank's calls, and times those after the warm-up. Each back end has its own.
using TimedLoop = std::function<Timing(Comm&, BenchmarkRank&)>;

/// Throws RunError if the buffers exceed the available memory. The kernel would otherwise kill a
/// rank or some other process.
void check_payload_fits(const Benchmark& benchmark, const std::vector<std::size_t>& cache_bytes) {
  const auto active = static_cast<int>(cache_bytes.size());
  std::size_t needed = 0;
  for (int rank = 0; rank < active; ++rank) {
    needed += memory_needed(benchmark, rank, active, cache_bytes[rank]);
  }
  const std::size_t available = native::available_memory();
  if (needed <= available) return;
  throw RunError("the buffers of {} ranks and their check need {} MiB, and {} MiB are available",
                 active, needed / mib, available / mib);
}

void warm_up_library(Comm& comm, BenchmarkRank& rank, const Benchmark& benchmark) {
  const int max_calls = benchmark.op->max_calls(benchmark, comm.size());
  time_calls(rank, std::min(comm.library().warm_up_calls(), max_calls));
}

RankReport time_rank(Comm& comm, const Benchmark& benchmark, Content content,
                     std::size_t cache_bytes, const TimedLoop& timed_loop) {
  const auto rank = start_benchmark(comm, benchmark, content, cache_bytes);
  const Timing timing = timed_loop(comm, *rank);
  if (content == Content::real) rank->verify();
  return {timing, rank->traffic(), rank->details()};
}

/// The code of every rank of the job, on either back end. An active rank returns a `RankReport`.
/// Throws RunError if real payload would not fit in memory.
RankBody benchmark_body(const Benchmark& benchmark, const Topology& topology,
                        const Placement& placement, Content content, const TimedLoop& timed_loop) {
  const std::vector<std::size_t> cache_bytes = cache_shares(benchmark, topology, placement);
  if (content == Content::real) check_payload_fits(benchmark, cache_bytes);

  return [&benchmark, &timed_loop, content, cache_bytes](Comm& world) {
    const auto run = [&](Comm& comm) {
      const RankReport report =
          time_rank(comm, benchmark, content, cache_bytes[comm.rank()], timed_loop);
      return std::string(reinterpret_cast<const char*>(&report), sizeof report);
    };
    const int active = active_ranks(benchmark, world.size());
    if (active == world.size()) return run(world);
    std::vector<int> members(world.rank() < active ? active : 0);
    std::iota(members.begin(), members.end(), 0);
    const std::unique_ptr<Comm> comm = world.create(members);
    return comm ? run(*comm) : std::string();
  };
}

TimedJob summarise(const Benchmark& benchmark, const Library& library,
                   const std::vector<std::string>& packed) {
  const auto ranks = static_cast<int>(packed.size());
  std::vector<RankReport> reports(active_ranks(benchmark, ranks));
  std::vector<double> call_us;
  for (RankReport& report : reports) {
    std::memcpy(&report, packed[call_us.size()].data(), sizeof report);
    call_us.push_back(in_microseconds(report.timing.total) / report.timing.calls);
  }

  Measurement measurement = with_times(benchmark, ranks, call_us);
  Traffic traffic;
  std::vector<CallDetails> details;
  for (const RankReport& report : reports) {
    details.push_back(report.details);
    measurement.compute_us += report.details.compute_us / static_cast<double>(reports.size());
    measurement.checked_updates += report.details.checked_updates;
    measurement.lost_updates += report.details.lost_updates;
    if (report.traffic.messages > 0) {
      traffic.add(report.traffic.largest_bytes, report.traffic.largest_protocol);
    }
  }
  measurement.iterations = reports.back().timing.calls;
  measurement.protocol = traffic.largest_protocol;
  const ExecutedAlgorithm ran = benchmark.op->executed(benchmark, library, details);
  measurement.ran = ran.name;
  measurement.reasons = ran.reasons;
  measurement.extrapolated = ran.extrapolated;
  return {measurement, call_us};
}

/// Wraps a rank, and reports each of its calls to the observer, if there is one.
struct ObservedRank {
  BenchmarkRank& rank;
  Comm& comm;
  CallObserver* observer;
  int calls = 0;

  Instant now() const { return rank.now(); }
  void between_calls() const { rank.between_calls(); }
  void call() {
    if (observer != nullptr) observer->entering(comm, calls);
    rank.call();
    if (observer != nullptr) observer->leaving(comm, calls);
    ++calls;
  }
};

Timing time_until_converged(ObservedRank observed, Convergence& convergence, bool keeps_time) {
  CallSampler sampler(observed.comm, observed.rank);
  std::vector<Duration> times;
  const auto report = [&](Duration time) {
    convergence.report(static_cast<int>(times.size()), keeps_time ? time : Duration{},
                       sampler.sample());
    times.push_back(time);
  };
  time_calls_while(observed, [&](int done) { return convergence.admits(done); }, report);
  const auto timed = std::span(times).subspan(convergence.warm_up_calls());
  return {static_cast<int>(timed.size()), std::reduce(timed.begin(), timed.end())};
}

/// Times the first call, or the second if page faults slowed the first on any rank. All ranks share
/// `discarded`, which is final after the barrier that follows the first call.
Timing time_one_call(ObservedRank observed, int& discarded) {
  CallSampler sampler(observed.comm, observed.rank);
  Duration last{};
  const auto report = [&](Duration time) {
    last = time;
    if (sampler.sample().had_faults) discarded = 1;
  };
  time_calls_while(observed, [&](int done) { return done <= discarded; }, report);
  return {1, last};
}

/// Ends the simulation as soon as its rank waits for a message.
class FirstWait final : public ProgressCallback {
 public:
  struct Reached {
    std::size_t sends;
  };

  explicit FirstWait(Endpoint& endpoint) : endpoint_(endpoint) { endpoint.add_callback(*this); }

  void on_progress() override { throw Reached{endpoint_.traffic.messages}; }

 private:
  const Endpoint& endpoint_;
};

/// It uses point-to-point messages, since the broadcast may be the code under test.
Duration broadcast_from_rank_0(Comm& comm, Duration value) {
  if (comm.rank() != 0) comm.recv(writable_bytes_of(value), 0);
  for (int to = 1; comm.rank() == 0 && to < comm.size(); ++to) comm.send(bytes_of(value), to);
  return value;
}

/// Returns how many calls take 50 ms, including the untimed work between them. It finds out by
/// running longer and longer batches, which also warm the caches and predictors.
int estimate_iterations(Comm& comm, BenchmarkRank& rank) {
  using namespace std::chrono_literals;
  for (int batch = 1;; batch *= 4) {
    const Instant start = rank.now();
    time_calls(rank, batch);
    const Duration elapsed = broadcast_from_rank_0(comm, rank.now() - start);
    if (elapsed >= 2ms && batch > 1) return std::max(5, static_cast<int>(50ms * batch / elapsed));
  }
}

std::vector<std::size_t> shares_of_caches(const Topology& topology,
                                          std::span<const Location> placement) {
  std::map<std::pair<int, int>, int> sharers;
  for (const Location& location : placement) ++sharers[{location.node, location.l3}];
  std::vector<std::size_t> shares;
  for (const Location& location : placement) {
    shares.push_back(topology.cores[location.core].l2_bytes +
                     topology.l3_bytes[location.l3] / sharers[{location.node, location.l3}]);
  }
  return shares;
}

TimedJob time_simulated(const Benchmark& benchmark, const Library& library,
                        const Topology& topology, const MachineParameters& parameters,
                        const Placement& placement, CallObserver* observer,
                        const Network* network) {
  const auto ranks = static_cast<int>(placement.size());
  const int active = active_ranks(benchmark, ranks);
  const int max_calls = benchmark.op->max_calls(benchmark, active);

  const int lap = lap_of(benchmark, library.messaging());
  Warmup warmup(benchmark.iterations.value_or(reference_calls), max_calls, lap);
  Convergence convergence(benchmark, active, max_calls, lap);
  const auto count_sends = [&](const Library& tried) -> std::size_t {
    const TimedLoop begin_call = [](Comm& comm, BenchmarkRank& rank) {
      FirstWait stop(comm.endpoint());
      return Timing{1, time_calls(rank, 1)};
    };
    try {
      run_simulated(
          tried, topology, parameters, placement,
          benchmark_body(benchmark, topology, placement, Content::timing_only, begin_call),
          {.network = network});
    } catch (const FirstWait::Reached& first) {
      return first.sends;
    }
    return 0;
  };
  const Shortcuts shortcuts = shortcuts_for(library, benchmark, active, count_sends);
  int faulted_calls = 0;
  const TimedLoop timed_loop = [&](Comm& comm, BenchmarkRank& rank) {
    ObservedRank observed{rank, comm, observer};
    if (shortcuts.one_call) return time_one_call(observed, faulted_calls);
    warm_up_library(comm, rank, benchmark);
    if (!Convergence::finds_warm_up(benchmark)) warmup.run(comm, rank);
    rank.start_timing();
    if (const std::optional<int> calls = benchmark.iterations) {
      return Timing{*calls, time_calls(observed, *calls)};
    }
    return time_until_converged(observed, convergence, keeps_time(benchmark, comm.rank(), ranks));
  };
  const Content content = benchmark.verify ? Content::real : Content::timing_only;
  const RankBody body = benchmark_body(benchmark, topology, placement, content, timed_loop);
  const sim::Options options{.observer = observer != nullptr ? observer->observer() : nullptr,
                             .warm_rings = shortcuts.warm_rings,
                             .network = network,
                             .streaming_cores = value_in(benchmark, streaming_cores)};
  TimedJob job =
      summarise(benchmark, library,
                run_simulated(shortcuts.library, topology, parameters, placement, body, options));
  if (observer != nullptr) observer->discard(convergence.warm_up_calls() + faulted_calls);
  job.measurement.verified = benchmark.verify;
  return job;
}

TimedJob time_native(const Benchmark& benchmark, const Library& library, const Topology& host,
                     const Placement& placement) {
  const TimedLoop timed_loop = [&](Comm& comm, BenchmarkRank& rank) {
    warm_up_library(comm, rank, benchmark);
    const int suggested = estimate_iterations(comm, rank);
    const int calls = benchmark.iterations.value_or(suggested);
    rank.start_timing();
    return Timing{calls, time_calls(rank, calls)};
  };
  const RankBody body = benchmark_body(benchmark, host, placement, Content::real, timed_loop);
  const native::LaunchResult outcome =
      run_native(library, affinities_of(host, placement), body, native::launch_until_stable);

  TimedJob job = summarise(benchmark, library, outcome.reports);
  Measurement& measurement = job.measurement;
  measurement.verified = true;
  measurement.oversubscribed = outcome.oversubscribed;
  measurement.host_was_busy = outcome.host_was_busy;
  measurement.cores_moved = outcome.cores_moved;
  measurement.pin_failure = outcome.pin_failure;
  if (library.messaging().cma) measurement.cma_refusal = outcome.cma_refusal;
  return job;
}

/// As in OSU's benchmarks, a non-blocking call is first timed alone. Then each rank computes for
/// that long during the call. `time(benchmark, is_last)` runs one job.
template <class Time>
Measurement measure_by(const Benchmark& benchmark, int ranks, Time time) {
  validate(benchmark, ranks);
  if (!benchmark.op->is_nonblocking()) return time(benchmark, true).measurement;

  const bool is_given = benchmark.parameters.contains(compute_ns.name);
  const bool computes = !is_given || compute_time_of(benchmark) > Duration{};
  const TimedJob alone = time(benchmark, !computes);
  Measurement measurement = alone.measurement;
  if (computes) {
    Benchmark overlapped = benchmark;
    for (const double us : alone.call_us) {
      overlapped.computation.push_back(is_given ? compute_time_of(benchmark)
                                                : nanoseconds(1000 * us));
    }
    measurement = time(overlapped, true).measurement;
    measurement.host_was_busy |= alone.measurement.host_was_busy;
    measurement.cores_moved |= alone.measurement.cores_moved;
  }
  measurement.pure_us = alone.measurement.latency_us;
  return measurement;
}

}  // namespace

Measurement with_times(const Benchmark& benchmark, int ranks, std::span<const double> call_us) {
  std::vector<double> times;
  for (int rank = 0; rank < std::ssize(call_us); ++rank) {
    if (!keeps_time(benchmark, rank, ranks)) continue;
    times.push_back(call_us[rank] / operations_per_call(benchmark, ranks));
  }
  const double sum = std::accumulate(times.begin(), times.end(), 0.0);
  return {.latency_us = sum / static_cast<double>(times.size()),
          .min_us = std::ranges::min(times),
          .max_us = std::ranges::max(times)};
}

std::vector<std::size_t> cache_shares(const Benchmark& benchmark, const Topology& topology,
                                      std::span<const Location> placement) {
  const int active = active_ranks(benchmark, static_cast<int>(placement.size()));
  return shares_of_caches(topology, placement.first(active));
}

native::StreamingJob start_other_job(const Benchmark& benchmark, const Topology& host,
                                     const Placement& placement) {
  const Placement cores = free_cores(host, placement, value_in(benchmark, streaming_cores));
  std::vector<native::StreamingJob::Stream> streams;
  for (const std::size_t cache_bytes : shares_of_caches(host, cores)) {
    // No cache keeps any part of a buffer of this size.
    streams.push_back({host.threads[cores[streams.size()].thread].os_index, 8 * cache_bytes});
  }
  return native::StreamingJob(streams);
}

Measurement measure_simulated(const Benchmark& benchmark, const Library& library,
                              const Topology& topology, const MachineParameters& parameters,
                              const Placement& placement, CallObserver* observer,
                              const Network* network) {
  const auto time = [&](const Benchmark& timed, bool is_last) {
    return time_simulated(timed, library, topology, parameters, placement,
                          is_last ? observer : nullptr, network);
  };
  return measure_by(benchmark, static_cast<int>(placement.size()), time);
}

Measurement measure_native(const Benchmark& benchmark, const Library& library, const Topology& host,
                           const Placement& placement) {
  const native::StreamingJob other_job = start_other_job(benchmark, host, placement);
  const auto time = [&](const Benchmark& timed, bool /*is_last*/) {
    return time_native(timed, library, host, placement);
  };
  return measure_by(benchmark, static_cast<int>(placement.size()), time);
}

}  // namespace shmsim
