#include <algorithm>

#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

/// Rank 0 sends one buffer several times. Returns the nanoseconds that each receive took.
template <class BackEnd>
std::vector<double> receive_times(const std::vector<Setting>& settings, std::size_t bytes,
                                  Protocol protocol) {
  std::vector<double> times;
  BackEnd::run(Library(registry(), "shmsim", settings), 2, [&](Comm& comm) {
    Endpoint& endpoint = comm.endpoint();
    const Scratch buffer(endpoint, bytes, Content::real);
    for (std::uint8_t round = 0; round < 3; ++round) {
      std::vector<std::uint8_t> sent(bytes);
      std::ranges::generate(
          sent, [next = int{round}]() mutable { return static_cast<std::uint8_t>(next++ % 251); });
      if (comm.rank() == 0) comm.copy(buffer, std::as_bytes(std::span(sent)));
      comm.message_barrier();
      const Instant start = endpoint.transport().now();
      if (comm.rank() == 0) {
        comm.send(buffer, 1);
        if (endpoint.traffic.largest_protocol != protocol) throw RunError("another protocol ran");
        continue;
      }
      comm.recv(buffer, 0);
      times.push_back(in_nanoseconds(endpoint.transport().now() - start));
      std::vector<std::uint8_t> arrived(bytes);
      comm.copy(std::as_writable_bytes(std::span(arrived)), buffer);
      if (arrived != sent) throw RunError("the message is wrong");
    }
    return std::string();
  });
  return times;
}

}  // namespace

TEMPLATE_TEST_CASE("split, chunked and streamed copies deliver every byte", "", Simulated, Native) {
  const std::size_t bytes = GENERATE(101UL, 4096UL, 4097UL, 100'003UL);
  const Setting early{"eager_limit", "100"};
  CHECK_NOTHROW(receive_times<TestType>({early, {"cma_split", "1"}}, bytes, Protocol::cma));
  CHECK_NOTHROW(receive_times<TestType>({early, {"cma_chunk", "4K"}}, bytes, Protocol::cma));
  CHECK_NOTHROW(receive_times<TestType>({early, {"cma", "off"}, {"streaming_stores", "on"}}, bytes,
                                        Protocol::copy));
}

TEMPLATE_TEST_CASE("each rendezvous delivers every byte", "", Simulated, Native) {
  const std::size_t bytes = GENERATE(1UL, 4097UL, 100'003UL);
  const std::string way = GENERATE("read", "write", "both", "pipeline");
  std::vector<Setting> settings{{"eager_limit", "0"}, {"rendezvous", way}};
  const auto unless_pipelined = [&](Protocol protocol) {
    return way == "pipeline" ? Protocol::copy : protocol;
  };
  CHECK_NOTHROW(receive_times<TestType>(settings, bytes, unless_pipelined(Protocol::cma)));
  if constexpr (std::is_same_v<TestType, Simulated>) {
    settings.push_back({"xpmem", "on"});
    CHECK_NOTHROW(receive_times<TestType>(settings, bytes, unless_pipelined(Protocol::xpmem)));
  }
}

TEST_CASE("only a receiver that reads gets its message while the sender computes") {
  using namespace std::chrono_literals;
  const std::string way = GENERATE("auto", "read", "write", "both", "pipeline");
  Duration waited{};
  Simulated::run(Library(registry(), "shmsim", {{"rendezvous", way}}), 2, [&](Comm& comm) {
    const Scratch buffer(comm.endpoint(), 64 * kib, Content::real);
    const Instant start = comm.transport().now();
    Request request = comm.rank() == 0 ? comm.isend(buffer, 1) : comm.irecv(buffer, 0);
    if (comm.rank() == 0) comm.transport().compute(10ms);
    comm.wait(request);
    if (comm.rank() == 1) waited = comm.transport().now() - start;
    return std::string();
  });
  CHECK((waited < 5ms) == (way == "auto" || way == "read"));
}

TEST_CASE("a sender that copies half shortens the message") {
  const auto time_with = [](const char* split) {
    return receive_times<Simulated>({{"cma_split", split}}, 256 * kib, Protocol::cma).back();
  };
  CHECK(time_with("1") < 0.7 * time_with("0"));
}

TEST_CASE("an XPMEM mapping is made once") {
  const MachineParameters& machine = deep_machine().parameters();
  const auto times =
      receive_times<Simulated>({{"xpmem", "on"}, {"cma_split", "0"}}, 64 * kib, Protocol::xpmem);
  // The first message also faults in the 16 pages of the mapping, and the 16 that it lands in.
  CHECK(times[0] - times[2] ==
        Approx(machine.xpmem_attach_ns + 32 * machine.page_fault_ns).epsilon(0.1));
  CHECK(times[1] == Approx(times[2]).epsilon(0.01));
}

}  // namespace shmsim::test
