#include "shmsim/tools/place/traffic.hpp"

#include <set>

#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/place/moves.hpp"
#include "shmsim/tools/place/partition.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;

namespace {

TrafficMatrix read(const std::string& text) {
  const test::TemporaryDirectory directory;
  return read_traffic(directory.write("m.csv", text));
}

}  // namespace

TEST_CASE("a matrix reads the same however it was saved") {
  const std::string text = GENERATE(
      "0,1500,2\n3,0,0\n4.5,6,0\n", ",1500,2\n3,,0\n4.5,6,\n", "0 1500 2\n3  0 0 \n4.5 6 0",
      "0;1.500;2\r\n3;;0\r\n4,5;6;0\r\n",
      "Bytes in run 7\n\n,0,1,2\n0,0,\"1,500\",2\n1,3,0,0\n\n2,4.5,6,0\n",
      "from\\to\t0\t1\t2\n0\t0\t1.5e3\t2\n1\t3\t0\t0\n2\t4.5\t6\t0\n",
      ",1,2,3\n1,,1500,2\n2,3,,\n3,4.5,6,\n", "1,2,3\n0,1500,2\n3,0,0\n4.5,6,0\n",
      ",,0,1500,2\n,,3,0,0\n,,4.5,6,0\n", "0,0,1500,2\n1,3,0,0\n2,4.5,6,0\n",
      "# halo\nrank,a,b,c\na,0,1500,2\nb,3,0,0\nc,4.5,6,0\n", "0,1,2\n0,1500,2\n3,0,0\n4.5,6,0\n");
  CAPTURE(text);
  CHECK(read(text) == TrafficMatrix{{0, 1500, 2}, {3, 0, 0}, {4.5, 6, 0}});
}

TEST_CASE("what is no matrix is refused with its line") {
  const auto [file, message] = GENERATE(table<std::string, std::string>({
      {"", "has no matrix"},
      {"0,1,2\n3,0\n4,5,0\n", "m.csv:2: the matrix has 3 rows"},
      {"0,1\n-3,0\n", "m.csv:2: '-3' is not a number of bytes"},
      {"0\t65.536\n4.096\t0\n", "m.csv:1: '65.536' may have decimals or a thousands separator"},
      {",0,1,2\n2,5,6,0\n0,0,7,8\n1,9,0,9\n", "m.csv:1: the labels of the columns and of the rows"},
      {",0,2,1\n0,0,7,8\n2,5,0,6\n1,9,9,0\n", "m.csv:1: the labels of the columns and of the rows"},
      {"0,1,2\n#N/A,0,3\n4,5,0\n", "m.csv:2: '#N/A'"},
      {"0,1e999\n3,0\n", "m.csv:1: '1e999' is not a finite number"},
      {"0,1,2\n3,0,#N/A\n4,5,0\n", "m.csv:2: '#N/A'"},
  }));
  CHECK_THAT(test::refusal_of([text = file] { read(text); }), Catch::Contains(message));
}

TEST_CASE("a matrix is read up to the limit of ranks") {
  const auto square = [](int ranks) {
    std::string row = "0";
    for (int column = 1; column < ranks; ++column) row += ",7";
    std::string text;
    for (int line = 0; line < ranks; ++line) text += row + '\n';
    return text;
  };
  CHECK(read(square(max_placed_ranks)).back().size() == max_placed_ranks);
  CHECK_THAT(test::refusal_of([&] { read(square(max_placed_ranks + 1)); }),
             Catch::Contains("past the limit of 1024 ranks"));
}

TEST_CASE("traffic is seen whether it goes by messages, by the kernel or through shared memory") {
  const auto [algorithm, cma] = GENERATE(table<std::string, std::string>(
      {{"pipeline", "on"}, {"pipeline", "off"}, {"shm_tree:radix=1", "on"}}));
  const Registry registry = built_in_registry();
  Scenario scenario;
  for (const auto& [key, value] : std::map<std::string, std::string>{{"machine", "xeon-6126"},
                                                                     {"op", "bcast"},
                                                                     {"ranks", "4"},
                                                                     {"bytes", "1M"},
                                                                     {"algorithm", algorithm},
                                                                     {"set", "cma=" + cma}}) {
    scenario.set_option(key, {value});
  }
  const TrafficMatrix traffic =
      traffic_of(Resolver(registry, Backend::simulated).resolve(scenario).front());
  for (int from = 0; from < 4; ++from) {
    for (int to = from + 1; to < 4; ++to) {
      CAPTURE(algorithm, cma, from, to, traffic);
      const double bytes = traffic[from][to] + traffic[to][from];
      CHECK((to == from + 1 ? bytes >= mib : 10 * bytes < mib));
    }
  }
}

TEST_CASE("a partition puts each cluster on one cache, and clusters that talk on one socket") {
  const Topology topology = load_machine("synthetic:pack:2 l3:2 core:4 pu:1").topology();
  TrafficMatrix traffic(16, std::vector<double>(16));
  for (int a = 0; a < 16; ++a) {
    for (int b = 0; b < 16; ++b)
      traffic[a][b] = (a % 4 == b % 4 ? 100 : 0) + (a % 2 == b % 2 ? 1 : 0);
  }
  const Placement placement = partitioned(traffic, place(topology, "core", 16));
  CHECK_FALSE(oversubscribed(placement));
  for (int rank = 0; rank < 16; ++rank) {
    CHECK(placement[rank].l3 == placement[rank % 4].l3);
    CHECK(placement[rank].socket == placement[rank % 2].socket);
  }
}

TEST_CASE("no swap of two ranks lowers a partition's traffic weighted by distance") {
  const Topology topology = load_machine("synthetic:pack:2 l3:2 core:2 pu:1").topology();
  std::mt19937 random(GENERATE(range(0, 20)));
  TrafficMatrix traffic(8, std::vector<double>(8));
  for (auto& sent : traffic) std::ranges::generate(sent, [&] { return random() % 100; });
  const auto cost_of = [&](const Placement& placement) {
    double cost = 0;
    for (int a = 0; a < 8; ++a) {
      for (int b = 0; b < 8; ++b) {
        cost += traffic[a][b] * (1 << static_cast<int>(distance(placement[a], placement[b])));
      }
    }
    return cost;
  };
  const Placement found = partitioned(traffic, place(topology, "core", 8));
  for (int a = 0; a < 8; ++a) {
    for (int b = 0; b < a; ++b) {
      Placement swapped = found;
      std::swap(swapped[a], swapped[b]);
      REQUIRE(cost_of(swapped) >= cost_of(found));
    }
  }
}

TEST_CASE("moves keep each rank on threads of its own and together, and their text reads back") {
  const Topology topology = load_machine("synthetic:pack:2 l3:2 core:3 pu:2").topology();
  const auto [policy, ranks] = GENERATE(
      table<std::string, int>({{"core", 17}, {"l3cache:pe=2", 3}, {"l3cache:pe=3+2+1", 4}}));
  std::mt19937_64 random(1);
  Bindings bindings = bind_ranks(topology, policy, ranks);
  std::set<Bindings> seen;
  for (int move = 0; move < 500; ++move) {
    bindings = *seen.insert(moved(bindings, topology, random)).first;
    REQUIRE(sizes_of(bindings) == cores_per_rank(policy, ranks));
    std::set<int> taken;
    for (const Binding& binding : bindings) {
      for (const int thread : binding) {
        REQUIRE(taken.insert(thread).second);
        REQUIRE(topology.threads[thread].location.l3 == topology.threads[binding[0]].location.l3);
      }
    }
    REQUIRE(pattern_of(topology, bind_ranks(topology, text_of(topology, bindings), ranks)) ==
            pattern_of(topology, bindings));
  }
  CHECK(seen.size() > 50);
}
