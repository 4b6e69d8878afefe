#include "shmsim/models/placement.hpp"

#include <random>

#include <catch2/catch.hpp>

#include "shmsim/models/machine.hpp"
#include "shmsim/models/rankfile.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

using Threads = std::vector<int>;

/// Thread t is in core t / 2, L3 t / 4, NUMA node t / 8 and socket t / 16.
const Topology& node() {
  static const Topology topology =
      load_machine("synthetic:pack:2 numa:2 l3:2 core:2 pu:2").topology();
  return topology;
}

Threads threads_of(const Placement& placement) {
  Threads threads;
  for (const Location& location : placement) threads.push_back(location.thread);
  return threads;
}

Threads by_rankfile(const std::string& text, int ranks) {
  const test::TemporaryDirectory directory;
  directory.write("ranks", text);
  return threads_of(place(node(), "file:ranks", ranks, Oversubscription::refuse, directory.path()));
}

}  // namespace

TEST_CASE("each policy maps ranks as mpirun's --map-by does") {
  const auto [policy, expected] = GENERATE(table<std::string, Threads>({
      {"hwthread", {0, 1, 2, 3, 4}},
      {"core", {0, 2, 4, 6, 8}},
      {"node", {0, 2, 4, 6, 8}},
      {"l3cache", {0, 4, 8, 12, 16, 20, 24, 28, 2}},
      {"numa", {0, 8, 16, 24, 2, 10}},
      {"Socket", {0, 16, 2, 18, 4}},
      {"cores:0+12", {0, 24}},
      {"cores:3+3+5-7", {6, 7, 10, 12}},
  }));
  CHECK(threads_of(place(node(), policy, static_cast<int>(expected.size()))) == expected);
}

TEST_CASE("second threads are used only once every core has a rank") {
  const std::string policy = GENERATE("core", "l3cache", "numa", "socket");
  const Placement placement = place(node(), policy, 32);
  CHECK_FALSE(oversubscribed(placement));
  for (int rank = 0; rank < 16; ++rank) {
    CHECK(placement[rank].thread % 2 == 0);
    CHECK(placement[rank + 16].thread == placement[rank].thread + 1);
  }
}

TEST_CASE("a round robin skips the parts that are full") {
  const auto path = test::shared_file("topologies/offline-cpus.xml");
  if (!path) return;
  // The sockets have the threads {0, 1+2}, {3}, {4} and {5, 6}, where 1 and 2 share a core.
  CHECK(threads_of(place(load_machine(*path).topology(), "socket", 7)) ==
        Threads{0, 3, 4, 5, 1, 6, 2});
}

TEST_CASE("more ranks than threads are refused, or wrap around") {
  CHECK_THAT(refusal_of([] { place(node(), "core", 33); }), Contains("32 hardware threads"));
  CHECK_THAT(refusal_of([] { place(node(), "cores:1+1+1", 3); }), Contains("rank 2 finds no free"));

  const Placement wrapped = place(node(), "socket", 34, Oversubscription::wrap);
  CHECK(oversubscribed(wrapped));
  CHECK(wrapped[33] == wrapped[1]);
  CHECK(threads_of(place(node(), "cores:1+1+1", 3, Oversubscription::wrap)) == Threads{2, 3, 2});
}

TEST_CASE("a bad policy is refused") {
  const auto [policy, message] = GENERATE(table<std::string, std::string>({
      {"sockets", "did you mean 'socket'"},
      {"cores:0", "places 1 of 2 ranks"},
      {"cores:0+16", "'16' is not a whole number from 0 to 15"},
      {"cores:0+", "'' is not a whole number"},
      {"cores:3-1", "'1' is not a whole number from 3"},
      {"file:absent", "cannot read absent"},
  }));
  CHECK_THAT(refusal_of([&text = policy] { place(node(), text, 2); }), Contains(message));
}

TEST_CASE("a rankfile counts cores within their socket, or across the node") {
  CHECK(by_rankfile("# from a job script\r\n"
                    "rank 1=aa slot=9\r\n"
                    "\r\n"
                    "rank 0 = aa  slot = 1:2  # the third core of socket 1\r\n"
                    "rank\u00A02=AA\tslot=0:3:1\r"
                    "rank 3=aa slot=S1:C7\n"
                    "rank 4=bb slot=0\n",
                    4) == Threads{20, 18, 7, 30});
}

TEST_CASE("ranks bound to several cores spread over them") {
  CHECK(by_rankfile("rank 0=+n0 slot=1:*\n"
                    "rank 1=+n0 slot=1:0-2\n"
                    "rank 2=+n0 slot=1:0\n"
                    "rank 3=+n0 slot=1:0;0:4,6\n",
                    4) == Threads{20, 18, 16, 8});
}

TEST_CASE("a bad rankfile is refused at its line") {
  const auto [line, message] = GENERATE(table<std::string, std::string>({
      {"", "ranks has no line for rank 1"},
      {"rank 0=a slot=1", "ranks:2: rank 0 is given twice"},
      {"rank 1=b slot=1", "ranks:2: the hosts 'a' and 'b' differ"},
      {"rank 1=a slot=2:0", "ranks:2: socket: '2' is not a whole number from 0 to 1"},
      {"rank 1=a slot=1:8", "ranks:2: core: '8' is not a whole number from 0 to 7"},
      {"rank 1=a slot=0:0:0:0", "ranks:2: '0:0:0:0' has more than"},
      {"rank 1=a", "ranks:2: 'rank 1=a' is not of the form"},
      {"a slots=16", "ranks:2: 'a slots=16' is not of the form"},
      {"rank -1=a slot=1", "ranks:2: '-1' is not a whole number"},
  }));
  CHECK_THAT(refusal_of([&text = line] { by_rankfile("rank 0=a slot=0\n" + text, 2); }),
             Contains(message));
}

TEST_CASE("any list of cores is refused, or gives each rank a thread of its own") {
  std::mt19937 random(1);
  constexpr std::string_view letters = "0123+++-*: ";
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string policy = "cores:";
    for (auto length = random() % 7; length > 0; --length)
      policy += letters[random() % letters.size()];
    refusal_of([&] {
      const Placement placement = place(node(), policy, 2);
      REQUIRE_FALSE(oversubscribed(placement));
      ++accepted;
    });
  }
  CHECK(accepted > 30);
}

TEST_CASE("any slots are refused, or name threads of the node once each") {
  std::mt19937 random(1);
  constexpr std::string_view letters = "0011::,;-*sc";
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string slots;
    for (auto length = random() % 7; length > 0; --length)
      slots += letters[random() % letters.size()];
    CAPTURE(slots);
    refusal_of([&] {
      const Binding binding =
          parse_rankfile("rank 0=a slot=" + slots, "f", node(), 1)[0].bindings[0];
      REQUIRE(std::ranges::adjacent_find(binding, std::greater_equal()) == binding.end());
      REQUIRE(binding.at(0) >= 0);
      REQUIRE(binding.back() < std::ssize(node().threads));
      ++accepted;
    });
  }
  CHECK(accepted > 100);
}
