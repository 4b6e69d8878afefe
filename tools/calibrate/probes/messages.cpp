#include "shmsim/tools/calibrate/probes/messages.hpp"

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/scenarios/benchmarks/benchmark_rank.hpp"
#include "shmsim/scenarios/benchmarks/timing.hpp"
#include "shmsim/tools/calibrate/probes/context.hpp"

namespace shmsim {
namespace {

/// Sends a few messages, which fit in any queue, and then a signal that they have all been sent.
class MessageProber {
 public:
  static constexpr int messages = messages_in_probe;

  MessageProber(Comm& comm, MessageProbe step)
      : comm_(comm), step_(step), stopwatch_(comm.transport()) {}

  /// Returns the nanoseconds per message, on the rank that performs the timed step.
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
    comm_.transport().compute(until_all_have_arrived);
    take(expects ? MessageProbe::receive : MessageProbe::receive_unexpected, [&] {
      comm_.recv({}, 0, signal_tag);
      post();
      comm_.wait_all(requests);
    });
  }

  Comm& comm_;
  MessageProbe step_;
  Stopwatch<AnyTransport> stopwatch_;
  std::uint64_t payload_ = 0;
  double ns_ = 0;
};

}  // namespace

double time_step(Comm& comm, MessageProbe step, int trials) {
  MessageProber prober(comm, step);
  for (int left = estimated_lap(comm.library().messaging()) / MessageProber::messages; left > 0;
       --left)
    prober.trial();
  return median_of(trials, [&](int /*number*/) { return prober.trial(); });
}

double time_reduction(Comm& comm, ReductionProbe probe, int trials, Content content) {
  Endpoint& endpoint = comm.endpoint();
  const PrivateBlock operand(endpoint, probe.bytes, content);
  const PrivateBlock result(endpoint, probe.bytes, content);
  Stopwatch stopwatch(comm.transport());
  const Call call = Call::allreduce(operand, result, Type::float32, Operator::sum);
  const auto reduce = [&] { comm.combine(result, operand, result, call); };
  return median_of(trials, [&](int /*number*/) { return stopwatch.ns_of(reduce); });
}

double time_benchmark(Comm& comm, const Benchmark& benchmark, int trials, Content content) {
  constexpr int calls = 2;
  const int operations = operations_per_call(benchmark, comm.size());
  const auto rank = start_benchmark(comm, benchmark, content, /*cache_bytes=*/0);
  time_calls(*rank, 2 * estimated_lap(comm.library().messaging()) / operations);
  const double ns =
      median_of(trials, [&](int /*number*/) { return in_nanoseconds(time_calls(*rank, calls)); });
  return keeps_time(benchmark, comm.rank(), comm.size()) ? ns / calls / operations : 0;
}

}  // namespace shmsim
