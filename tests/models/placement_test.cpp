#include "shmsim/models/machine/placement.hpp"

#include <random>

#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/rankfile.hpp"
#include "support/catch.hpp"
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
      {"ppr:2:numa", {0, 2, 8, 10, 16}},
      {"PPR:3:Package", {0, 2, 4, 16}},
      {"ppr:3:l3cache", {0, 2, 1, 4}},
      {"ppr:2:core", {0, 1, 2, 3}},
      {"ppr:1:hwthread", {0, 1, 2}},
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
      {"core:pe=0", "pe: '0' is not a whole number from 1"},
      {"core:pe=9", "need 18 cores for their threads, which is more than the machine's 16"},
      {"l3cache:pe=3", "places no rank"},
      {"cores:0-2:pe=2", "places 1 of 2 ranks"},
      {"ppr:2", "'ppr:2' is not ppr:N:OBJECT"},
      {"ppr:0:numa", "ppr: '0' is not a whole number from 1"},
      {"ppr:2:numas", "did you mean 'numa'"},
      {"ppr:1:node", "places 1 of 2 ranks; raise its count"},
      {"ppr:2:numa:pe=3", "places no rank; that is more than fits on one numa"},
      {"ppr:2:numa:span", "leave the modifier out"},
      {"block", "how Slurm says it; give core to fill one socket after another"},
      {"Block:Cyclic", "how Slurm says it; give socket"},
      {"*:block", "how Slurm says it; give core"},
      {"cyclic:block", "give node to alternate between nodes"},
      {"map_cpu:0", "give cores:0+12"},
      {"rankfile:file=r", "give file:RANKFILE"},
      {"file:absent", "cannot read absent"},
  }));
  CHECK_THAT(refusal_of([&text = policy] { place(node(), text, 2); }), Contains(message));
}

TEST_CASE("pe=N gives each rank a thread in each of so many cores") {
  const auto [policy, expected] = GENERATE(table<std::string, Bindings>({
      {"core:pe=3", {{0, 2, 4}, {6, 8, 10}}},
      {"slot:PE=2", {{0, 2}, {4, 6}}},
      {"hwthread:pe=3", {{0, 1, 2}, {3, 4, 5}}},
      {"l3cache:pe=2", {{0, 2}, {4, 6}}},
      {"numa:pe=2", {{0, 2}, {8, 10}, {16, 18}, {24, 26}, {4, 6}}},
      {"package:pe=3", {{0, 2, 4}, {16, 18, 20}, {6, 8, 10}}},
      {"numa:pe=4+1", {{0, 2, 4, 6}, {8}, {16}, {24}, {10}}},
      {"ppr:2:socket:pe=3", {{0, 2, 4}, {6, 8, 10}, {16, 18, 20}}},
      {"cores:9+3-5:pe=2", {{18, 6}, {8, 10}}},
  }));
  const auto ranks = static_cast<int>(expected.size());
  CHECK(bind_ranks(node(), policy, ranks) == expected);
  CHECK(place(node(), policy, ranks) == placement_of(node(), expected));
}

TEST_CASE("with pe=N, a node is full when its cores are") {
  const auto nodes_of = [](const std::string& policy) {
    return ranks_by_node(place(node(), policy, 5, {.nodes = 2}));
  };
  CHECK(nodes_of("core:pe=5") == Bindings{{0, 1, 2}, {3, 4}});
  CHECK(nodes_of("numa:pe=3") == Bindings{{0, 1, 2, 3}, {4}});
  CHECK(nodes_of("node:pe=5") == Bindings{{0, 2, 4}, {1, 3}});
  CHECK_THAT(refusal_of([&] { nodes_of("node:pe=6"); }), Contains("places 4 of 5 ranks"));
}

TEST_CASE("ppr starts the next node when every object has its ranks, and never wraps around") {
  CHECK(ranks_by_node(place(node(), "ppr:1:socket", 3, {.nodes = 2})) == Bindings{{0, 1}, {2}});
  CHECK_THAT(refusal_of([] { place(node(), "ppr:1:socket", 3, Oversubscription::wrap); }),
             Contains("places 2 of 3 ranks"));
}

TEST_CASE("the ranks that fill the nodes are the most that the policy places on whole cores") {
  const auto [policy, on_one, on_two] = GENERATE(table<std::string, int, int>({
      {"core", 16, 32},
      {"socket", 16, 32},
      {"node", 16, 32},
      {"hwthread", 32, 64},
      {"hwthread:pe=3", 10, 20},
      {"core:pe=5", 3, 6},
      {"numa:pe=3", 4, 8},
      {"core:pe=4+1", 13, 29},
      {"node:pe=4+1", 13, 26},  // Rank 26 would be the first node's fourteenth.
      {"ppr:3:numa", 12, 24},
      {"ppr:2:core", 32, 64},
      {"ppr:2:socket:pe=4", 4, 8},
      {"cores:0+4-6", 4, 8},
  }));
  CAPTURE(policy);
  CHECK(ranks_that_fill(node(), policy, 1, 1000) == on_one);
  CHECK(ranks_that_fill(node(), policy, 2, 1000) == on_two);
  CHECK_FALSE(oversubscribed(place(node(), policy, on_two, {.nodes = 2})));
  CHECK(has_room(node(), policy, on_two, {.nodes = 2}));
  // Only second threads are left.
  const bool takes_second_threads = policy == "core" || policy == "socket" || policy == "node";
  CHECK(has_room(node(), policy, on_one + 1, {}) == takes_second_threads);
}

TEST_CASE("a rankfile that is written reads back, with whole cores or with single threads") {
  const auto [policy, lines] = GENERATE(table<std::string, std::string>({
      {"cores:4-6+9+1:pe=4+1", "rank 0=localhost slot=4-6,9\nrank 1=localhost slot=1\n"},
      {"cores:3+3", "rank 0=localhost slot=6\nrank 1=localhost slot=7\n"},
  }));
  const Bindings bindings = bind_ranks(node(), policy, 2);
  const std::string text = format_rankfile(node(), bindings);
  CHECK_THAT(text, Catch::EndsWith(lines));
  const test::TemporaryDirectory directory;
  const std::string file = "file:" + directory.write("ranks", text);
  CHECK(bind_ranks(node(), with_cores_per_rank(file, sizes_of(bindings)), 2) == bindings);
  CHECK_THAT(refusal_of([&] { bind_ranks(node(), file + ":pe=5", 2); }),
             Contains("needs 5 cores to itself"));
}

TEST_CASE("no rankfile is written that Open MPI would cut short") {
  const Topology wide = load_machine("synthetic:pack:1 core:64 pu:1").topology();
  Binding every_other;
  for (int core = 0; core < 64; core += 2) every_other.push_back(core);
  CHECK_THAT(refusal_of([&] { format_rankfile(wide, {every_other}); }), Contains("too scattered"));
}

TEST_CASE("under a narrow affinity, a rankfile keeps the numbers of the whole node") {
  Topology narrow = load_machine("synthetic:pack:1 core:2 pu:2(indexes=2,6,3,7)").topology();
  narrow.launcher_threads =
      load_machine("synthetic:pack:1 core:4 pu:2(indexes=0,4,1,5,2,6,3,7)").topology().threads;
  const std::string text = format_rankfile(narrow, {{2}, {0}});
  CHECK(text == "rank 0=localhost slot=3\nrank 1=localhost slot=2\n");
  CHECK(parse_rankfile(text, "f", narrow, 2)[0].bindings == Bindings{{2, 3}, {0, 1}});
  CHECK_THAT(refusal_of([&] { parse_rankfile("rank 0=a slot=1", "f", narrow, 1); }),
             Contains("outside the affinity"));

  // A whole core would take in a thread that is not allowed.
  Topology halves = load_machine("synthetic:pack:1 core:2 pu:1(indexes=5,6)").topology();
  halves.launcher_threads = narrow.launcher_threads;
  CHECK_THAT(format_rankfile(halves, {{1}}), Contains("hardware threads") && Contains("slot=5"));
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
