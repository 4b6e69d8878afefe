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
  pingpong,
  stream,   ///< From the lower rank of a pair to the higher.
  two_way,  ///< Streams in both directions at once.
  fan_in,   ///< Streams from all other ranks to the root.
};

/// Except in a fan-in, each rank of the first half has a partner in the second.
bool is_first_of_pair(int rank, int ranks) {
  return rank < ranks / 2;
}

int partner_of(int rank, int ranks) {
  return (rank + ranks / 2) % ranks;
}

class PointToPointRank final : public PayloadRank {
 public:
  PointToPointRank(Comm& comm, const Benchmark& benchmark, Payload payload, Content content,
                   std::size_t cache_bytes, MessagePattern pattern)
      : PayloadRank(comm, benchmark, std::move(payload), content, cache_bytes),
        pattern_(pattern),
        is_first_(is_first_of_pair(comm.rank(), comm.size())),
        partner_(partner_of(comm.rank(), comm.size())) {}

  void call() override {
    switch (pattern_) {
      case MessagePattern::pingpong: return pingpong();
      case MessagePattern::stream: return is_first_ ? send_window(partner_) : receive_window();
      case MessagePattern::two_way: return exchange_windows();
      case MessagePattern::fan_in:
        return comm_.rank() != benchmark_.root ? send_window(benchmark_.root) : receive_windows();
    }
  }

 private:
  void pingpong() {
    if (is_first_) {
      comm_.send(call_.in, partner_, data_tag);
      comm_.recv(call_.out, partner_, data_tag);
    } else {
      comm_.recv(call_.out, partner_, data_tag);
      comm_.send(call_.in, partner_, data_tag);
    }
  }

  void start_sends(int to) {
    for (int left = window_messages; left > 0; --left) {
      requests_.push_back(comm_.isend(call_.in, to, data_tag));
    }
  }

  void post_receives(int from, int windows) {
    for (int left = window_messages * windows; left > 0; --left) {
      requests_.push_back(comm_.irecv(call_.out, from, data_tag));
    }
  }

  void send_window(int to) {
    start_sends(to);
    comm_.wait_all(requests_);
    comm_.recv({}, to, acknowledgement_tag);
  }

  void receive_window() {
    post_receives(partner_, 1);
    comm_.wait_all(requests_);
    comm_.send({}, partner_, acknowledgement_tag);
  }

  void receive_windows() {
    post_receives(any_source, comm_.size() - 1);
    comm_.wait_all(requests_);
    for (int sender = 0; sender < comm_.size(); ++sender) {
      if (sender != comm_.rank()) comm_.send({}, sender, acknowledgement_tag);
    }
  }

  void exchange_windows() {
    post_receives(partner_, 1);
    start_sends(partner_);
    comm_.wait_all(requests_);
  }

  MessagePattern pattern_;
  bool is_first_;
  int partner_;
  Requests requests_;
};

class PointToPointOp final : public PayloadOp {
 public:
  /// With `all_ranks`, they all take part, except for one that has no partner. Otherwise two do.
  PointToPointOp(std::string_view name, MessagePattern pattern, bool all_ranks,
                 std::string_view bytes_help)
      : PayloadOp(name, bytes_help), pattern_(pattern), all_ranks_(all_ranks) {}

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t cache_bytes) const override {
    return std::make_unique<PointToPointRank>(comm, benchmark,
                                              payload_of(benchmark, comm.rank(), comm.size()),
                                              content, cache_bytes, pattern_);
  }

  bool is_stream() const override { return pattern_ != MessagePattern::pingpong; }
  bool is_basic() const override {
    return pattern_ == MessagePattern::fan_in ||
           (pattern_ != MessagePattern::two_way && !all_ranks_);
  }

  void validate(const Benchmark& /*benchmark*/, int ranks) const override {
    if (ranks >= 2) return;
    throw InputError("--ranks: {} needs at least 2 ranks", name());
  }

  int active_ranks(const Benchmark& /*benchmark*/, int ranks) const override {
    if (pattern_ == MessagePattern::fan_in) return ranks;
    return all_ranks_ ? std::max(2, ranks / 2 * 2) : 2;
  }

  /// Only the ranks that see both the start and the end of a call are timed.
  bool keeps_time(const Benchmark& benchmark, int rank, int ranks) const override {
    if (pattern_ == MessagePattern::fan_in) return rank == benchmark.root;
    return is_first_of_pair(rank, active_ranks(benchmark, ranks));
  }

  /// The time of a stream is divided among the messages of all ranks, which gives their joint rate.
  int operations_per_call(const Benchmark& benchmark, int ranks) const override {
    const int active = active_ranks(benchmark, ranks);
    switch (pattern_) {
      case MessagePattern::pingpong: return 2;
      case MessagePattern::stream: return window_messages * active / 2;
      case MessagePattern::two_way: return window_messages * active;
      case MessagePattern::fan_in: break;
    }
    return window_messages * (active - 1);
  }

  /// A pair stays in step by itself, unless it rewrites its buffers between calls. As in OSU's
  /// benchmarks, several streams start together, and several ping-pongs do not.
  bool synchronises_ranks(const Benchmark& benchmark) const override {
    return !(all_ranks_ && is_stream()) && benchmark.buffers != Buffers::rewritten;
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const override {
    const std::size_t bytes = benchmark.bytes;
    if (pattern_ == MessagePattern::fan_in) {
      // All messages land in one buffer, so they all have the same contents.
      if (rank == benchmark.root) return {bytes, std::nullopt, 0};
      return {bytes, 0, std::nullopt};
    }
    const int active = active_ranks(benchmark, ranks);
    const int partner = partner_of(rank, active);
    if (pattern_ != MessagePattern::stream) return {bytes, rank, partner};
    if (is_first_of_pair(rank, active)) return {bytes, rank, std::nullopt};
    return {bytes, std::nullopt, partner};
  }

  MessagePattern pattern_;
  bool all_ranks_;
};

}  // namespace

std::vector<const Op*> point_to_point_ops() {
  static const std::vector<PointToPointOp> table{
      {"pingpong", MessagePattern::pingpong, false,
       "a message; the time is half a round trip between ranks 0 and 1"},
      {"bandwidth", MessagePattern::stream, false,
       "a message; the time is for one of a stream from rank 0 to rank 1"},
      {"message_rate", MessagePattern::fan_in, true,
       "a message; the time is for one of those that all others stream to the root"},
      {"bibandwidth", MessagePattern::two_way, false,
       "a message; the time is for one of those that ranks 0 and 1 stream to each other"},
      {"multi_bandwidth", MessagePattern::stream, true,
       "a message; the time is for one of those that half the ranks stream to the other half"},
      {"multi_pingpong", MessagePattern::pingpong, true,
       "a message; the time is half a round trip, while all pairs of ranks make them"},
  };
  return ops_in(table);
}

}  // namespace shmsim
