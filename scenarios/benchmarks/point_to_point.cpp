// The point-to-point benchmarks: ping-pong, and streams of messages.
#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/benchmarks/payload_rank.hpp"

namespace shmsim {
namespace {

/// A stream sends this many messages before it waits for an acknowledgement, as OSU's windows do.
constexpr int window_messages = 64;
constexpr int data_tag = 1;
constexpr int acknowledgement_tag = 2;

enum class MessagePattern : std::uint8_t {
  pingpong,  ///< Between ranks 0 and 1.
  stream,    ///< From rank 0 to rank 1.
  fan_in,    ///< Streams from all other ranks to the root.
};

int stream_receiver(MessagePattern pattern, const Benchmark& benchmark) {
  return pattern == MessagePattern::stream ? 1 : benchmark.root;
}

class PointToPointRank final : public PayloadRank {
 public:
  PointToPointRank(Comm& comm, const Benchmark& benchmark, Payload payload, Content content,
                   std::size_t cache_bytes, MessagePattern pattern)
      : PayloadRank(comm, benchmark, std::move(payload), content, cache_bytes), pattern_(pattern) {}

  void call() override {
    if (pattern_ == MessagePattern::pingpong) {
      pingpong();
    } else if (const int receiver = stream_receiver(pattern_, benchmark_);
               comm_.rank() != receiver) {
      send_window(receiver);
    } else {
      receive_windows(pattern_ == MessagePattern::stream ? 0 : any_source);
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

  MessagePattern pattern_;
  Requests requests_;
};

class PointToPointOp final : public PayloadOp {
 public:
  PointToPointOp(std::string_view name, MessagePattern pattern, std::string_view bytes_help)
      : PayloadOp(name, bytes_help), pattern_(pattern) {}

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t cache_bytes) const override {
    return std::make_unique<PointToPointRank>(comm, benchmark,
                                              payload_of(benchmark, comm.rank(), comm.size()),
                                              content, cache_bytes, pattern_);
  }

  void validate(const Benchmark& /*benchmark*/, int ranks) const override {
    if (ranks >= 2) return;
    throw InputError("--ranks: {} needs at least 2 ranks", name());
  }

  int active_ranks(const Benchmark& /*benchmark*/, int ranks) const override {
    return pattern_ == MessagePattern::fan_in ? ranks : 2;
  }

  /// Only one rank is timed, because only it sees both the start and the end of a call.
  bool keeps_time(const Benchmark& benchmark, int rank) const override {
    return rank == (pattern_ == MessagePattern::fan_in ? benchmark.root : 0);
  }

  int operations_per_call(const Benchmark& benchmark, int ranks) const override {
    if (pattern_ == MessagePattern::pingpong) return 2;
    return window_messages * (active_ranks(benchmark, ranks) - 1);
  }

  /// Two ranks stay in step by themselves, unless they rewrite their buffers between calls.
  bool synchronises_ranks(const Benchmark& benchmark) const override {
    return pattern_ != MessagePattern::fan_in && benchmark.buffers != Buffers::rewritten;
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int /*ranks*/) const override {
    if (pattern_ == MessagePattern::pingpong) return {benchmark.bytes, rank, 1 - rank};
    // All messages land in one buffer, so they all have the same contents.
    if (rank == stream_receiver(pattern_, benchmark)) return {benchmark.bytes, std::nullopt, 0};
    return {benchmark.bytes, 0, std::nullopt};
  }

  MessagePattern pattern_;
};

}  // namespace

std::vector<const Op*> point_to_point_ops() {
  static const std::vector<PointToPointOp> table{
      {"pingpong", MessagePattern::pingpong,
       "a message; the time is half a round trip between ranks 0 and 1"},
      {"bandwidth", MessagePattern::stream,
       "a message; the time is for one of a stream from rank 0 to rank 1"},
      {"message_rate", MessagePattern::fan_in,
       "a message; the time is for one of those that all others stream to the root"},
  };
  return ops_in(table);
}

}  // namespace shmsim
