#include "shmsim/scenarios/calibration/probes/probe.hpp"

#include <cstring>

#include "shmsim/native/steady.hpp"
#include "shmsim/scenarios/calibration/probes/copies.hpp"
#include "shmsim/scenarios/calibration/probes/lines.hpp"
#include "shmsim/scenarios/jobs.hpp"
#include "shmsim/scenarios/timing.hpp"
#include "shmsim/scenarios/workload.hpp"
#include "shmsim/sim/simulation.hpp"

namespace shmsim {
namespace {

constexpr int native_trials = 31;
constexpr int simulated_trials = 3;
/// What each rank of a native probe of copies moves, at most.
constexpr std::size_t native_budget_bytes = 128 * mib;

std::string pack(double ns) {
  return {reinterpret_cast<const char*>(&ns), sizeof ns};
}

/// Over the ranks that kept time.
double mean_of(const std::vector<std::string>& reports) {
  double sum = 0;
  int count = 0;
  for (const std::string& report : reports) {
    double ns = 0;
    std::memcpy(&ns, report.data(), sizeof ns);
    sum += ns;
    count += ns != 0 ? 1 : 0;
  }
  return sum / std::max(count, 1);
}

template <Transport T>
std::string run_primitive(T& transport, const Probe& probe, int trials) {
  Bench bench(transport);
  if (const auto* lines = std::get_if<LineProbe>(&probe.task)) {
    return pack(LineProber(bench, trials).run(*lines));
  }
  const auto& copies = std::get<CopyProbe>(probe.task);
  const auto affordable = static_cast<int>(native_budget_bytes / copies.bytes);
  return pack(CopyProber(bench, copies).run(std::clamp(affordable, simulated_trials, trials)));
}

/// The messages after which every line of a queue has been used.
int lap_of_queue(const Comm& comm) {
  const Geometry& geometry = comm.library().messaging().geometry;
  return static_cast<int>(std::max(geometry.slots, geometry.cells));
}

/// A few messages, which fit in any queue, and after them one that tells that they were sent.
class MessageProber {
 public:
  static constexpr int messages = 8;

  MessageProber(Comm& comm, MessageProbe step)
      : comm_(comm), step_(step), stopwatch_(comm.endpoint()) {}

  /// Nanoseconds for one message, on the rank that takes the step.
  double trial() {
    ns_ = 0;
    if (comm_.rank() == 0) {
      send();
    } else {
      receive();
    }
    return ns_ / messages;
  }

 private:
  static constexpr int data_tag = 1;
  static constexpr int signal_tag = 2;
  static constexpr Duration until_all_have_arrived = nanoseconds(20'000);

  template <class Work>
  void take(MessageProbe step, Work work) {
    const double ns = stopwatch_.ns_of(work);
    if (step == step_) ns_ = ns;
  }

  void send() {
    comm_.recv({}, 1, signal_tag);
    take(MessageProbe::send, [&] {
      for (int left = messages; left > 0; --left) comm_.send(bytes_of(payload_), 1, data_tag);
    });
    comm_.send({}, 1, signal_tag);
  }

  void receive() {
    Requests requests;
    const auto post = [&] {
      while (requests.size() < messages) {
        requests.push_back(comm_.irecv(writable_bytes_of(payload_), 0, data_tag));
      }
    };
    const bool expects = step_ != MessageProbe::receive_unexpected;
    if (expects) take(MessageProbe::post, post);
    comm_.send({}, 0, signal_tag);
    comm_.endpoint().compute(until_all_have_arrived);
    take(expects ? MessageProbe::receive : MessageProbe::receive_unexpected, [&] {
      comm_.recv({}, 0, signal_tag);
      post();
      comm_.wait_all(requests);
    });
  }

  Comm& comm_;
  MessageProbe step_;
  Stopwatch<Endpoint> stopwatch_;
  std::uint64_t payload_ = 0;
  double ns_ = 0;
};

double time_step(Comm& comm, MessageProbe step, int trials) {
  MessageProber prober(comm, step);
  for (int left = lap_of_queue(comm) / MessageProber::messages; left > 0; --left) prober.trial();
  return median_of(trials, [&](int /*number*/) { return prober.trial(); });
}

/// As the benchmark does, but a median, which an interrupt does not move.
double time_benchmark(Comm& comm, const Benchmark& benchmark, int trials, Content content) {
  constexpr int calls = 2;
  const int operations = operations_per_call(benchmark, comm.size());
  Workload work(comm, benchmark, content, /*cache_bytes=*/0);
  time_calls(work, 2 * lap_of_queue(comm) / operations);
  const double ns =
      median_of(trials, [&](int /*number*/) { return in_nanoseconds(time_calls(work, calls)); });
  return keeps_time(benchmark, comm.rank()) ? ns / calls / operations : 0;
}

RankBody body_of(const Probe& probe, int trials, Content content) {
  return [&probe, trials, content](Comm& comm) {
    const auto* step = std::get_if<MessageProbe>(&probe.task);
    return pack(step != nullptr
                    ? time_step(comm, *step, trials)
                    : time_benchmark(comm, std::get<Benchmark>(probe.task), trials, content));
  };
}

}  // namespace

double time_simulated(const Probe& probe, const Library& library, const Topology& topology,
                      const Parameters& parameters) {
  if (!probe.is_primitive()) {
    return mean_of(run_simulated(library, topology, parameters, probe.placement,
                                 body_of(probe, simulated_trials, Content::timing_only)));
  }
  std::vector<std::string> reports(probe.placement.size());
  sim::run(topology, parameters, probe.placement, [&](sim::Transport& transport) {
    reports[transport.rank()] = run_primitive(transport, probe, simulated_trials);
  });
  return mean_of(reports);
}

Timed time_native(const Probe& probe, const Library& library, const Topology& host) {
  const std::vector<native::Seat> seats = seats_of(host, probe.placement);
  const auto primitive = [&](native::Transport& transport) {
    return run_primitive(transport, probe, native_trials);
  };
  const native::Outcome outcome =
      probe.is_primitive()
          ? native::launch_steadily(seats, primitive)
          : run_native(library, seats, body_of(probe, native_trials, Content::real),
                       native::launch_steadily);
  return {mean_of(outcome.reports), outcome.cores_moved};
}

}  // namespace shmsim
