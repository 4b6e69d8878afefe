// Ping-pong, and windows of messages.
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/buffered.hpp"

namespace shmsim {
namespace {

constexpr int window_messages = 64;
constexpr int data_tag = 1;
constexpr int acknowledgement_tag = 2;

int window_receiver(const Benchmark& benchmark) {
  return benchmark.op == Op::bandwidth ? 1 : benchmark.root;
}

class Exchanging final : public BufferedExercise {
 public:
  using BufferedExercise::BufferedExercise;

  void call() override {
    if (benchmark_.op == Op::pingpong) {
      pingpong();
    } else if (const int receiver = window_receiver(benchmark_); comm_.rank() != receiver) {
      send_window(receiver);
    } else {
      receive_windows(benchmark_.op == Op::bandwidth ? 0 : any_source);
    }
  }

 private:
  void pingpong() {
    if (comm_.rank() == 0) {
      comm_.send(call_.in, 1, data_tag);
      comm_.recv(call_.out, 1, data_tag);
    } else {
      comm_.recv(call_.out, 0, data_tag);
      comm_.send(call_.in, 0, data_tag);
    }
  }

  void send_window(int to) {
    for (int message = 0; message < window_messages; ++message) {
      requests_.push_back(comm_.isend(call_.in, to, data_tag));
    }
    comm_.wait_all(requests_);
    comm_.recv({}, to, acknowledgement_tag);
  }

  void receive_windows(int from) {
    for (int left = window_messages * (comm_.size() - 1); left > 0; --left) {
      requests_.push_back(comm_.irecv(call_.out, from, data_tag));
    }
    comm_.wait_all(requests_);
    for (int sender = 0; sender < comm_.size(); ++sender) {
      if (sender != comm_.rank()) comm_.send({}, sender, acknowledgement_tag);
    }
  }

  Requests requests_;
};

class PointToPoint final : public BufferedFamily<Exchanging> {
 public:
  void validate(const Benchmark& benchmark, int ranks) const override {
    if (ranks >= 2) return;
    throw InputError("--ranks: {} needs at least 2 ranks", name_of(benchmark.op, op_names));
  }

  int active_ranks(const Benchmark& benchmark, int ranks) const override {
    return benchmark.op == Op::message_rate ? ranks : 2;
  }

  /// Only one rank is timed, because only it sees both the start and the end of a call.
  bool keeps_time(const Benchmark& benchmark, int rank) const override {
    return rank == (benchmark.op == Op::message_rate ? benchmark.root : 0);
  }

  int operations_per_call(const Benchmark& benchmark, int ranks) const override {
    if (benchmark.op == Op::pingpong) return 2;
    return window_messages * (active_ranks(benchmark, ranks) - 1);
  }

  /// Two ranks stay in step by themselves, unless they rewrite their buffers between calls.
  bool keeps_in_step(const Benchmark& benchmark) const override {
    return benchmark.op != Op::message_rate && benchmark.buffers != Buffers::rewritten;
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int /*ranks*/) const override {
    if (benchmark.op == Op::pingpong) return {benchmark.bytes, rank, 1 - rank};
    // All messages land in one buffer, so they all have the same contents.
    if (rank == window_receiver(benchmark)) return {benchmark.bytes, std::nullopt, 0};
    return {benchmark.bytes, 0, std::nullopt};
  }
};

}  // namespace

const Family& point_to_point_family() {
  static const PointToPoint family;
  return family;
}

}  // namespace shmsim
