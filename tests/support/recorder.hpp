// Writes down what one rank of a collective does, without the other ranks. That is possible
// because no algorithm looks at the data that it receives.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim::test {

/// What one rank has done.
struct RankSteps {
  struct Message {
    int peer;
    std::size_t bytes;
  };

  /// In order: `8>3` sends 8 bytes to rank 3 and waits, `8>>3` does not wait, and `8=>3` is
  /// synchronous; `8<3` posts a receive; `c8` copies; `+8` combines.
  std::string steps;
  std::vector<Message> sent;

  void add(const std::string& step) { steps += (steps.empty() ? "" : " ") + step; }
};

/// Writes down copies and reductions. It has only private memory.
class LoggingTransport final : public AnyTransport {
 public:
  LoggingTransport(int rank, int size, RankSteps& log) : rank_(rank), size_(size), log_(log) {}

  void copy(std::byte* /*to*/, ConstBytes from, Cycles /*overhead*/) override {
    if (!from.empty()) log_.add(fmt::format("c{}", from.size()));
  }
  void combine(std::byte* /*to*/, ConstBytes left, ConstBytes /*right*/, Type /*type*/,
               const Reduction& /*reduction*/, Cycles /*overhead*/) override {
    log_.add(fmt::format("+{}", left.size()));
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  Location location(int rank) const override { return {.thread = rank, .core = rank}; }
  Instant now() const override { return {}; }
  void compute(Duration /*duration*/) override {}
  void charge(Cycles /*cycles*/) override {}
  bool has_cma() const override { return true; }

  Content content(const std::byte* /*address*/) const override { return Content::timing_only; }
  Bytes allocate(std::size_t bytes, Content /*content*/) override {
    return {std::allocator<std::byte>().allocate(bytes), bytes};
  }
  void deallocate(Bytes block) override {
    std::allocator<std::byte>().deallocate(block.data(), block.size());
  }

  // NOLINTBEGIN(readability-named-parameter)
  Bytes allocate_shared(const Group&, std::size_t, Home, std::string_view) override { refuse(); }
  void deallocate_shared(Bytes) override { refuse(); }
  std::uint64_t load(const Word*) override { refuse(); }
  void store(Word*, std::uint64_t) override { refuse(); }
  std::uint64_t apply(Word*, Atomic) override { refuse(); }
  std::uint64_t wait_while(const Word*, std::uint64_t) override { refuse(); }
  void fence() override { refuse(); }
  void read_remote(Bytes, int, RemoteAddress) override { refuse(); }
  void write_remote(int, RemoteAddress, ConstBytes) override { refuse(); }
  std::byte* map_remote(int, RemoteAddress, std::size_t) override { refuse(); }
  void register_pages(std::size_t) override { refuse(); }
  void post(const RemoteAccess&) override { refuse(); }
  // NOLINTEND(readability-named-parameter)

 private:
  [[noreturn]] static void refuse() { throw RunError("a rank alone cannot share memory"); }

  int rank_;
  int size_;
  RankSteps& log_;
};

/// Writes down sends and receives. Every request completes as soon as it is waited for.
class LoggingEndpoint final : public Endpoint {
 public:
  LoggingEndpoint(int rank, int size, RankSteps& log)
      : Endpoint(std::make_shared<LoggingTransport>(rank, size, log), {}), log_(log) {}

  Request start_send(ConstBytes data, Match to, SendMode mode) override {
    constexpr std::array arrows{">", ">>", "=>"};
    log_.add(fmt::format("{}{}{}", data.size(), arrows[static_cast<std::size_t>(mode)], to.peer));
    log_.sent.push_back({to.peer, data.size()});
    return pending();
  }
  Request start_receive(Bytes buffer, Match from) override {
    log_.add(fmt::format("{}<{}", buffer.size(),
                         from.peer == any_source ? "*" : std::to_string(from.peer)));
    return pending();
  }
  Status wait(Request& request) override {
    request = {};
    return {};
  }
  std::size_t wait_any(std::span<const Request> requests) override {
    return std::ranges::find_if(requests, &Request::transfer) - requests.begin();
  }
  bool test(Request /*request*/) override { return true; }
  bool is_complete(Request /*request*/) const override { return true; }
  void cancel(Request& request) override { request = {}; }
  std::uint64_t wait_while(const Word* word, std::uint64_t value) override {
    return transport().wait_while(word, value);
  }
  void add_callback(ProgressCallback& /*callback*/) override {}

 private:
  Request pending() { return {reinterpret_cast<Transfer*>(this)}; }

  RankSteps& log_;
};

/// A sum of `int32`, or a move of `bytes` bytes, counted as `Shape::bytes` counts them.
struct Sample {
  Collective collective;
  int ranks;
  std::size_t bytes;
  int root = 0;
};

/// Runs one rank of `sample`, by `algorithm` or else by the library's choice.
inline RankSteps record(const Library& library, const Sample& sample, int rank,
                        std::string_view algorithm = {}) {
  const auto [collective, ranks, bytes, root] = sample;
  RankSteps log;
  LoggingEndpoint endpoint(rank, ranks, log);
  Comm comm(endpoint, library);
  const Scratch in(endpoint, ranks * bytes, Content::timing_only);
  const Scratch out(endpoint, ranks * bytes, Content::timing_only);
  const Bytes one_in = in.first(bytes);
  const Bytes one_out = out.first(bytes);
  const Blocks blocks = Blocks::equal(bytes);
  const std::array calls{
      Call::barrier(),
      Call::bcast(one_out, Type::int32, root),
      Call::reduce(one_in, one_out, Type::int32, {}, root),
      Call::allreduce(one_in, one_out, Type::int32, {}),
      Call::gather(one_in, out, blocks, root),
      Call::scatter(in, blocks, one_out, root),
      Call::allgather(one_in, out, blocks),
      Call::alltoall(in, blocks, out, blocks),
      Call::reduce_scatter(one_in, Blocks::equal(bytes / ranks), out.first(bytes / ranks),
                           Type::int32, {}),
      Call::scan(one_in, one_out, Type::int32, {}),
      Call::reduce_scatter_block(one_in, out.first(bytes / ranks), Type::int32, {}),
      Call::exscan(one_in, one_out, Type::int32, {})};
  const Call& call = calls[static_cast<std::size_t>(collective)];
  if (algorithm.empty()) {
    comm.run(call);
  } else {
    const Choice choice = library.registry().parse(collective, algorithm);
    comm.run(call, &choice);
  }
  return log;
}

}  // namespace shmsim::test
