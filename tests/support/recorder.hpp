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

/// An endpoint on which every request completes as soon as it is waited for.
class Recorder final : public Endpoint {
 public:
  struct Message {
    int peer;
    std::size_t bytes;
  };

  Recorder(int rank, int size) : rank_(rank), size_(size) {}

  /// In order: `8>3` sends 8 bytes to rank 3 and waits, `8>>3` does not wait, and `8=>3` is
  /// synchronous; `8<3` posts a receive; `c8` copies; `+8` combines.
  std::string steps;
  std::vector<Message> sent;

  Request start_send(ConstBytes data, Match to, SendMode mode) override {
    constexpr std::array arrows{">", ">>", "=>"};
    note(fmt::format("{}{}{}", data.size(), arrows[static_cast<std::size_t>(mode)], to.peer));
    sent.push_back({to.peer, data.size()});
    return pending();
  }
  Request start_receive(Bytes buffer, Match from) override {
    note(fmt::format("{}<{}", buffer.size(),
                     from.peer == any_source ? "*" : std::to_string(from.peer)));
    return pending();
  }
  Status wait(Request& request) override {
    request = {};
    return {};
  }
  std::size_t wait_any(std::span<const Request> requests) override {
    const auto open = [](Request request) { return request.transfer != nullptr; };
    return std::ranges::find_if(requests, open) - requests.begin();
  }
  bool test(Request /*request*/) override { return true; }

  void copy(std::byte* /*to*/, ConstBytes from) override {
    if (!from.empty()) note(fmt::format("c{}", from.size()));
  }
  void combine(std::byte* /*to*/, ConstBytes left, ConstBytes /*right*/, Type /*type*/,
               const Reduction& /*reduction*/) override {
    note(fmt::format("+{}", left.size()));
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  Location location(int rank) const override { return {.thread = rank, .core = rank}; }
  Instant now() override { return {}; }
  Content content(const std::byte* /*address*/) const override { return Content::timing_only; }
  void compute(Duration /*duration*/) override {}
  void charge(Cycles /*cycles*/) override {}
  bool uses_cma() const override { return true; }

  Bytes allocate(std::size_t bytes, Content /*content*/) override {
    return {std::allocator<std::byte>().allocate(bytes), bytes};
  }
  void deallocate(Bytes block) override {
    std::allocator<std::byte>().deallocate(block.data(), block.size());
  }
  Bytes allocate_scratch(std::size_t bytes, Content content) override {
    return allocate(bytes, content);
  }
  void free_scratch(Bytes block) override { deallocate(block); }

 private:
  Request pending() { return {reinterpret_cast<Transfer*>(this)}; }
  void note(const std::string& step) { steps += (steps.empty() ? "" : " ") + step; }

  int rank_;
  int size_;
};

/// A sum of `int32`, or a move of `bytes` bytes, counted as `Shape::bytes` counts them.
struct Sample {
  Collective collective;
  int ranks;
  std::size_t bytes;
  int root = 0;
};

/// Runs one rank of `sample`, by `algorithm` or else by the library's choice.
inline Recorder record(const Library& library, const Sample& sample, int rank,
                       std::string_view algorithm = {}) {
  const auto [collective, ranks, bytes, root] = sample;
  Recorder recorder(rank, ranks);
  Comm comm(recorder, library);
  const Scratch in(recorder, ranks * bytes, Content::timing_only);
  const Scratch out(recorder, ranks * bytes, Content::timing_only);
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
  return recorder;
}

}  // namespace shmsim::test
