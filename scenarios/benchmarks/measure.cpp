#include "shmsim/scenarios/benchmarks/measure.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "shmsim/base/errors.hpp"
#include "shmsim/native/steady.hpp"
#include "shmsim/native/system.hpp"
#include "shmsim/scenarios/benchmarks/convergence.hpp"
#include "shmsim/scenarios/benchmarks/first_lap.hpp"
#include "shmsim/scenarios/benchmarks/jobs.hpp"
#include "shmsim/scenarios/benchmarks/timing.hpp"
#include "shmsim/scenarios/benchmarks/workload.hpp"
#include "shmsim/sim/transport.hpp"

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
  Findings findings;
};

/// Makes the timed calls. The workload has already made the library's warm-up calls.
using Pace = std::function<Timing(Comm&, Workload&)>;

/// Each rank's part of the caches: its L2, and its share of an L3.
std::vector<std::size_t> cache_shares(const Topology& topology, const Placement& placement) {
  std::map<std::pair<int, int>, int> sharers;
  for (const Location& location : placement) ++sharers[{location.node, location.l3}];
  std::vector<std::size_t> shares;
  for (const Location& location : placement) {
    shares.push_back(topology.cores[location.core].l2_bytes +
                     topology.l3_bytes[location.l3] / sharers[{location.node, location.l3}]);
  }
  return shares;
}

/// A benchmark on a given set of ranks. It holds the logic that both back ends share.
class Experiment {
 public:
  Experiment(const Benchmark& benchmark, const Topology& topology, const Placement& placement)
      : benchmark_(benchmark),
        family_(family_of(benchmark.op)),
        ranks_(static_cast<int>(placement.size())) {
    validate(benchmark, ranks_);
    cache_bytes_ = cache_shares(topology, {placement.begin(), placement.begin() + active()});
  }

  int active() const { return active_ranks(benchmark_, ranks_); }
  int affordable_calls() const { return family_.affordable_calls(benchmark_, active()); }

  /// Throws RunError if the buffers exceed the available memory. The kernel would otherwise kill a
  /// rank or some other process.
  void check_payload_fits() const {
    std::size_t needed = 0;
    for (int rank = 0; rank < active(); ++rank) {
      needed += memory_needed(benchmark_, rank, active(), cache_bytes_[rank]);
    }
    const std::size_t available = native::available_memory();
    if (needed <= available) return;
    throw RunError("the buffers of {} ranks and their check need {} MiB, and {} MiB are available",
                   active(), needed / mib, available / mib);
  }

  RankBody body(Content content, Pace pace) const {
    return [this, content, pace = std::move(pace)](Comm& world) {
      if (active() == ranks_) return run(world, content, pace);
      std::vector<int> members(world.rank() < active() ? active() : 0);
      std::iota(members.begin(), members.end(), 0);
      const std::unique_ptr<Comm> comm = world.create(members);
      return comm ? run(*comm, content, pace) : std::string();
    };
  }

  Measurement summarise(const std::vector<std::string>& reports, const Library& library) const {
    Measurement measurement;
    std::vector<double> means_us;
    Traffic traffic;
    RankReport report;
    std::vector<Findings> findings;
    for (int rank = 0; rank < active(); ++rank) {
      std::memcpy(&report, reports[rank].data(), sizeof report);
      findings.push_back(report.findings);
      measurement.checked_updates += report.findings.losses.checked;
      measurement.lost_updates += report.findings.losses.lost;
      if (report.traffic.messages > 0) {
        traffic.add(report.traffic.largest_bytes, report.traffic.largest_protocol);
      }
      if (!keeps_time(benchmark_, rank)) continue;
      means_us.push_back(in_microseconds(report.timing.total) / report.timing.calls /
                         operations_per_call(benchmark_, ranks_));
    }
    measurement.latency_us = std::accumulate(means_us.begin(), means_us.end(), 0.0) /
                             static_cast<double>(means_us.size());
    measurement.min_us = std::ranges::min(means_us);
    measurement.max_us = std::ranges::max(means_us);
    measurement.iterations = report.timing.calls;
    measurement.protocol = traffic.largest_protocol;
    const Ran ran = family_.ran(benchmark_, library, findings);
    measurement.ran = ran.name;
    measurement.reasons = ran.reasons;
    measurement.extrapolated = ran.extrapolated;
    return measurement;
  }

 private:
  std::string run(Comm& comm, Content content, const Pace& pace) const {
    Workload work(comm, benchmark_, content, cache_bytes_[comm.rank()]);
    time_calls(work, std::min(comm.library().warm_up_calls(), affordable_calls()));
    const Timing timing = pace(comm, work);
    if (content == Content::real) work.verify();
    const RankReport report{timing, work.traffic(), work.findings()};
    return {reinterpret_cast<const char*>(&report), sizeof report};
  }

  const Benchmark& benchmark_;
  const Family& family_;
  int ranks_;
  std::vector<std::size_t> cache_bytes_;
};

/// Wraps a workload, and reports each of its calls to the call observer, if there is one.
struct Watched {
  Workload& work;
  Comm& comm;
  Spectator* spectator;
  int calls = 0;

  Instant now() const { return work.now(); }
  void between_calls() const { work.between_calls(); }
  void call() {
    if (spectator != nullptr) spectator->entering(comm, calls);
    work.call();
    if (spectator != nullptr) spectator->leaving(comm, calls++);
  }
};

/// Broadcasts rank 0's value. It uses point-to-point messages, since the collective may be the code
/// under test.
Duration as_rank_0_has_it(Comm& comm, Duration value) {
  if (comm.rank() != 0) comm.recv(writable_bytes_of(value), 0);
  for (int to = 1; comm.rank() == 0 && to < comm.size(); ++to) comm.send(bytes_of(value), to);
  return value;
}

/// Returns how many calls take 50 ms, including the untimed work between them. It finds out by
/// running longer and longer batches, which also warm the caches and predictors.
int pilot(Comm& comm, Workload& work) {
  using namespace std::chrono_literals;
  for (int batch = 1;; batch *= 4) {
    const Instant start = work.now();
    time_calls(work, batch);
    const Duration elapsed = as_rank_0_has_it(comm, work.now() - start);
    if (elapsed >= 2ms && batch > 1) return std::max(5, static_cast<int>(50ms * batch / elapsed));
  }
}

}  // namespace

Measurement measure_simulated(const Benchmark& benchmark, const Library& library,
                              const Topology& topology, const Parameters& parameters,
                              const Placement& placement, Spectator* spectator,
                              const Network* network) {
  const Experiment experiment(benchmark, topology, placement);
  if (benchmark.verify) experiment.check_payload_fits();

  FirstLap first_lap(benchmark.iterations, experiment.affordable_calls());
  Convergence convergence(benchmark, experiment.active());
  const Pace pace = [&](Comm& comm, Workload& work) {
    first_lap.run(comm, work);
    Watched watched{work, comm, spectator};
    if (benchmark.iterations) {
      return Timing{*benchmark.iterations, time_calls(watched, *benchmark.iterations)};
    }
    const bool counts = keeps_time(benchmark, comm.rank());
    const int most_calls = std::max(1, experiment.affordable_calls());
    const sim::Transport& transport = simulated_transport(comm);
    std::uint64_t turn = transport.turn();
    Timing timing;
    time_calls_while(watched, [&](int done, Duration total) {
      timing = {done, total};
      const std::uint64_t turns = transport.turn() - std::exchange(turn, transport.turn());
      return done < most_calls && convergence.go_on(comm.rank(), done, counts ? total : Duration{},
                                                    work.traffic().messages, turns);
    });
    return timing;
  };
  const RankBody body =
      experiment.body(benchmark.verify ? Content::real : Content::timing_only, pace);
  sim::Observer* observer = spectator != nullptr ? spectator->observer() : nullptr;
  Measurement measurement = experiment.summarise(
      run_simulated(library, topology, parameters, placement, body, observer, network), library);
  measurement.verified = benchmark.verify;
  return measurement;
}

Measurement measure_native(const Benchmark& benchmark, const Library& library, const Topology& host,
                           const Placement& placement) {
  const Experiment experiment(benchmark, host, placement);
  experiment.check_payload_fits();

  const Pace pace = [&](Comm& comm, Workload& work) {
    const int suggested = pilot(comm, work);
    const int calls = benchmark.iterations.value_or(suggested);
    return Timing{calls, time_calls(work, calls)};
  };
  const native::Outcome outcome =
      run_native(library, seats_of(host, placement), experiment.body(Content::real, pace),
                 native::launch_steadily);

  Measurement measurement = experiment.summarise(outcome.reports, library);
  measurement.verified = true;
  measurement.oversubscribed = outcome.oversubscribed;
  measurement.host_was_busy = outcome.host_was_busy;
  measurement.cores_moved = outcome.cores_moved;
  measurement.pin_failure = outcome.pin_failure;
  if (library.messaging().cma) measurement.cma_refusal = outcome.cma_refusal;
  return measurement;
}

}  // namespace shmsim
