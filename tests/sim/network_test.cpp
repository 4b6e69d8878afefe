// Cards and the fabric, on round numbers.
#include "shmsim/models/machine/network.hpp"

#include "paper_machine.hpp"
#include "support/catch.hpp"
#include "support/expect.hpp"
#include "support/skip.hpp"

namespace shmsim::test {
namespace {

struct Seat {
  int node;
  int core;
};

struct PaperCluster {
  /// Returns when each rank's body ended, in nanoseconds.
  std::vector<double> run(const std::vector<Seat>& seats,
                          const std::function<void(sim::Transport&)>& body) const {
    Placement placement;
    for (const Seat& seat : seats) {
      placement.push_back(machine.topology.threads[seat.core].location);
      placement.back().node = seat.node;
    }
    std::vector<double> ends(seats.size());
    const auto timed = [&](sim::Transport& transport) {
      body(transport);
      ends[transport.rank()] = in_nanoseconds(transport.now().time_since_epoch());
    };
    sim::run(machine.topology, machine.parameters, placement, timed, {.network = &network});
    return ends;
  }

  PaperMachine machine;
  Network network{.name = "paper",
                  .parameters = {.card_send_ns = 100,
                                 .card_receive_ns = 50,
                                 .card_rdma_ns = 400,
                                 .card_message_ns = 200,
                                 .card_dma_ns = 300,
                                 .card_inline_bytes = 64,
                                 .card_packet_bytes = 4096,
                                 .link_ns = 500,
                                 .link_gbps = 1}};
};

Completion await(sim::Transport& transport, std::uint64_t seen = 0) {
  transport.wait_while(transport.card().completion_counter(), seen);
  return transport.card().take();
}

/// The ranks of the first half each send to their twin in the second.
void send_across(sim::Transport& transport) {
  const int half = transport.size() / 2;
  if (transport.rank() < half) return transport.card().send(transport.rank() + half, {}, {});
  await(transport);
}

/// Each rank that has a source fetches a megabyte from it.
std::function<void(sim::Transport&)> fetch_from(std::vector<int> sources) {
  return [sources = std::move(sources)](sim::Transport& transport) {
    if (sources[transport.rank()] < 0) return;
    const Bytes buffer = transport.allocate(1'000'000, Content::timing_only);
    transport.card().get(buffer, sources[transport.rank()], RemoteAddress::of(buffer.data()), {});
    await(transport);
  };
}

// From the card's write to the end of `await`: the line comes from memory, and is read and taken.
constexpr double noticing = 90 + 1 + 50;

}  // namespace

TEST_CASE("a packet pays the core, both cards and both links") {
  need_simgrid();
  CHECK(PaperCluster().run({{0, 0}, {1, 0}}, send_across) ==
        std::vector<double>{100, 100 + 200 + 2 * 500 + 200 + noticing});
}

TEST_CASE("the ranks of a node queue for its card") {
  need_simgrid();
  const auto ends =
      PaperCluster().run({{0, 0}, {0, 1}, {0, 2}, {1, 0}, {2, 0}, {3, 0}}, send_across);
  CHECK(ends[4] - ends[3] == 200);
  CHECK(ends[5] - ends[4] == 200);
}

TEST_CASE("packets from many nodes queue for the receiver's card") {
  need_simgrid();
  const auto ends = PaperCluster().run({{0, 0}, {1, 0}, {2, 0}, {2, 1}}, send_across);
  CHECK(ends[3] - ends[2] == 200);
}

TEST_CASE("a card on the other socket is farther for sender and receiver") {
  need_simgrid();
  PaperCluster cluster;
  const double near = cluster.run({{0, 0}, {1, 0}}, send_across)[1];
  CHECK(cluster.run({{0, 16}, {1, 0}}, send_across)[1] - near == 200 - 90);
  cluster.network.parameters.card_numa = 2;
  CHECK(cluster.run({{0, 0}, {1, 0}}, send_across)[1] - near == 2 * (200 - 90));
}

TEST_CASE("a short packet does not overtake a long one") {
  need_simgrid();
  PaperCluster().run({{0, 0}, {1, 0}}, [](sim::Transport& transport) {
    const std::vector<std::byte> payload(4096, std::byte{7});
    if (transport.rank() == 0) {
      transport.card().send(1, {1}, payload);
      transport.card().send(1, {2}, {});
      return;
    }
    const Completion first = await(transport);
    CHECK(first.header[0] == 1);
    CHECK(std::ranges::equal(first.payload, payload));
    CHECK(await(transport, 1).header[0] == 2);
  });
}

TEST_CASE("a get pays a round trip and the bandwidth that it finds") {
  need_simgrid();
  const double fixed = 400 + 200 + 1000 + 200 + 300 + 1000 + noticing;
  const auto about = [&](double wire_ns) { return Approx(fixed + wire_ns).margin(0.1); };
  const PaperCluster cluster;
  CHECK(cluster.run({{0, 0}, {1, 0}}, fetch_from({1, -1}))[0] == about(1e6));
  SECTION("links carry both directions at once") {
    CHECK(cluster.run({{0, 0}, {1, 0}}, fetch_from({1, 0}))[1] == about(1e6));
  }
  SECTION("flows to two nodes share their source's link") {
    CHECK(cluster.run({{0, 0}, {1, 0}, {2, 0}}, fetch_from({-1, 0, 0}))[2] == about(2e6));
  }
  SECTION("flows between one pair of nodes take turns") {
    const auto ends = cluster.run({{0, 0}, {1, 0}, {1, 1}}, fetch_from({-1, 0, 0}));
    CHECK(ends[1] == Approx(2e6).margin(fixed + 65536));
    CHECK(ends[2] == about(2e6));
  }
}

TEST_CASE("flows share the backbone of a user's platform") {
  need_simgrid();
  PaperCluster cluster;
  cluster.network.platform_file = "backbone.xml";
  cluster.network.platform = R"(<?xml version="1.0"?>
    <!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
    <platform version="4.1">
      <cluster id="c" prefix="n" suffix="" radical="0-3" speed="1f" bw="1GBps" lat="500ns"
               bb_bw="1GBps" bb_lat="0ns"/>
    </platform>)";
  const auto ends = cluster.run({{0, 0}, {1, 0}, {2, 0}, {3, 0}}, fetch_from({1, -1, 3, -1}));
  CHECK(ends[0] == Approx(2e6).epsilon(0.002));
}

TEST_CASE("memory is not shared between nodes, and a deadlock counts only ranks") {
  need_simgrid();
  const PaperCluster cluster;
  const auto complaint = [&](const std::function<void(sim::Transport&)>& body) {
    return complaint_of([&] { cluster.run({{0, 0}, {1, 0}}, body); });
  };
  CHECK_THAT(complaint([](sim::Transport& transport) {
               transport.allocate_shared(Group::whole_job(2), kib, {}, "a block");
             }),
             Catch::Contains("different nodes"));
  CHECK_THAT(complaint([](sim::Transport& transport) { await(transport); }),
             Catch::StartsWith("deadlock: 2 of 2 ranks"));
}

}  // namespace shmsim::test
