// Cases on several nodes, from what the user types to the result.
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/sim/network/simgrid_process.hpp"
#include "shmsim/tools/measurements/observations.hpp"
#include "shmsim/tools/measurements/score.hpp"
#include "shmsim/tools/report/description.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

using Options = std::vector<std::pair<std::string, std::string>>;

const std::string barrier_example = "barrier-16-per-node.toml";
const std::string split_example = "comm-split-82k.toml";

std::vector<ResolvedCase> resolve_on_nodes(const Options& options, const std::string& example = {},
                                           Backend backend = Backend::simulated) {
  static const Registry registry = built_in_registry();
  Scenario scenario;
  if (backend == Backend::simulated) scenario.set_option("machine", {"xeon-6126"});
  scenario.set_option("bytes", {"0"});
  if (!example.empty()) scenario.read_file(SHMSIM_SOURCE_DIR "/scenarios/examples/" + example);
  for (const auto& [key, value] : options) scenario.set_option(key, {value});
  return Resolver(registry, backend).resolve(scenario);
}

std::vector<double> latencies(const Options& options, const std::string& example = {}) {
  std::vector<double> all;
  for (const Result& result : sweep(resolve_on_nodes(options, example), {.workers = 1})) {
    INFO(result.failure);
    REQUIRE(result.measurement);
    all.push_back(result.measurement->latency_us);
  }
  return all;
}

/// Returns each rank's location as NODE:CORE.
std::string seats(const Options& options) {
  const ResolvedCase resolved = resolve_on_nodes(options).front();
  std::string text;
  for (const Location& at : *resolved.placement) text += fmt::format("{}:{} ", at.node, at.core);
  return text;
}

std::string platform(std::string_view cluster) {
  return fmt::format(R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
{}
</platform>)",
                     cluster);
}

}  // namespace

TEST_CASE("ranks fill one node after another, or go round-robin by node") {
  test::need_simgrid();
  CHECK_THAT(seats({{"nodes", "2"}, {"ranks", "26"}}), Catch::EndsWith("0:23 1:0 1:1 "));
  CHECK(seats({{"nodes", "2"}, {"ranks", "5"}, {"placement", "node"}}) == "0:0 1:0 0:1 1:1 0:2 ");
  CHECK(seats({{"nodes", "2"}, {"ppn", "2"}, {"placement", "socket"}}) == "0:0 0:12 1:0 1:12 ");
  CHECK(seats({{"nodes", "2"}, {"ranks", "all"}, {"placement", "ppr:1:socket"}}) ==
        "0:0 0:12 1:0 1:12 ");
  CHECK(seats({{"nodes", "2"}, {"ranks", "3"}, {"placement", "cores:4+9"}}) == "0:4 0:9 1:4 ");

  const test::TemporaryDirectory directory;
  const std::string file =
      directory.write("ranks", "rank 1=a slot=3\nrank 0=b slot=3\nrank 2=a slot=5");
  CHECK(seats({{"nodes", "2"}, {"ranks", "3"}, {"placement", "file:" + file}}) == "0:3 1:3 1:5 ");
}

TEST_CASE("what several nodes cannot do is refused") {
  test::need_simgrid();
  const auto [options, message] = GENERATE(table<Options, std::string>({
      {{{"nodes", "2"}, {"ranks", "49"}}, "more than the 2 nodes' 48 hardware threads"},
      {{{"nodes", "2"}, {"ranks", "4"}, {"ppn", "2"}}, "--ranks and --ppn both say"},
      {{{"nodes", "16384"}, {"ppn", "9"}}, "more than the 131072"},
      {{{"nodes", "300"}, {"ppn", "16"}, {"op", "alltoall"}}, "at most 4096 ranks"},
      {{{"nodes", "2"}, {"ppn", "1"}, {"set", "card_numa=2"}}, "are 0 to 1"},
      {{{"nodes", "2"}, {"ppn", "1"}, {"algorithm", "shm_buffer"}}, "ranks on one node"},
      {{{"network", "ib-200g"}}, "did you mean 'ib-100g'"},
      {{{"set", "card_mesage_ns=1"}}, "'card_message_ns'"},
      {{{"op", "comm_split"}, {"set", "colours=0"}}, "--set: colours"},
  }));
  CHECK_THAT(refusal_of([&given = options] { resolve_on_nodes(given); }), Contains(message));
  CHECK_THAT(refusal_of([] { resolve_on_nodes({{"nodes", "2"}}, {}, Backend::native); }),
             Contains("a native run has only one node"));
}

TEST_CASE("a bad platform gets a clear error") {
  test::need_simgrid();
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "SimGrid cannot use the platform"},
      {"<html></html>", "SimGrid cannot use the platform"},
      {platform("<cluster id='c'/>"), "bad.xml:4"},
      {platform(
           "<cluster id='c' prefix='n' suffix='' radical='0-1' speed='1f' bw='1GBps' lat='1us'/>"),
       "has 2 hosts, and the case has 3 nodes"},
      {platform(
           "<cluster id='c' prefix='n' suffix='' radical='0-2' speed='1f' bw='1GBps' lat='1us' "
           "topology='FAT_TREE' topo_parameters='2;4,4;1,2;1,2'/>"),
       "SimGrid cannot use the platform"},
      {platform("<zone id='z' routing='Full'><host id='a' speed='1f'/><host id='b' speed='1f'/>"
                "<host id='c' speed='1f'/></zone>"),
       "no link leads from a to b"},
  }));
  const test::TemporaryDirectory directory;
  const std::string file = directory.write("bad.xml", text);
  CHECK_THAT(
      refusal_of([&] { resolve_on_nodes({{"nodes", "3"}, {"ppn", "1"}, {"network", file}}); }),
      Catch::StartsWith("--network: ") && Contains(message));
}

TEST_CASE("nodes are a platform's hosts in the file's order, not in that of their names") {
  test::need_simgrid();
  // The first eight hosts are under one switch, and node10 is not.
  const Network network = load_network(SHMSIM_SOURCE_DIR "/scenarios/examples/fat-tree-64.xml");
  sim::SimGridProcess simgrid(network, 9);
  for (int node = 1; node <= 8; ++node) {
    CAPTURE(node);
    CHECK(simgrid.route({0, node}).latency == nanoseconds(node < 8 ? 600 : 1200));
  }
}

TEST_CASE("a sweep goes over presets and platforms of each topology") {
  // Each topology is listed with the number of links on its longest route.
  test::need_simgrid();
  const auto [shape, links] = GENERATE(table<std::string, int>({
      {"", 2},
      {"topology='FAT_TREE' topo_parameters='2;4,4;1,2;1,2'", 4},
      {"topology='TORUS' topo_parameters='8,2'", 5},
      {"topology='DRAGONFLY' topo_parameters='2,1;2,1;2,1;2'", 5},
  }));
  CAPTURE(shape);
  const test::TemporaryDirectory directory;
  const auto file_with = [&, &topology = shape](const std::string& latency) {
    return directory.write(
        latency + ".xml",
        platform(fmt::format("<zone id='z' routing='Full'>"
                             "<cluster id='c' prefix='n' suffix='' radical='0-15' "
                             "speed='1f' bw='10GBps' lat='{}' {}/></zone>",
                             latency, topology)));
  };
  const std::vector<double> us = latencies(
      {{"nodes", "16"},
       {"ppn", "1"},
       {"op", "bcast"},
       {"algorithm", "basic_linear"},
       {"bytes", "64K"},
       {"iterations", "2"},
       {"verify", "on"},
       {"network", fmt::format("{},{},ib-100g,tcp-1g", file_with("1us"), file_with("1ms"))}});
  // A request, a get and its data cross the network one after another.
  CHECK(us[1] > 3 * 1000);
  CHECK(us[1] < 6 * 1000 * links + us[0]);
  CHECK(us[0] < us[1] / 10);
  CHECK(us[2] < us[3] / 10);
}

TEST_CASE("a network file starts from the default cards, and may name a platform") {
  test::need_simgrid();
  const test::TemporaryDirectory directory;
  directory.write("p.xml", "<platform/>");
  const Network network = load_network(
      directory.write("mine.toml", "platform = 'p.xml'\n[measured]\ncard_message_ns = 7\n"));
  CHECK(network.platform == "<platform/>");
  CHECK(network.parameters.card_message_ns == 7);
  CHECK(network.parameters.card_send_ns == load_network(default_network).parameters.card_send_ns);
  CHECK(network.validation.empty());
  CHECK_THAT(refusal_of([&] { load_network(directory.write("new.toml", "version = 2")); }),
             Contains("version"));
}

TEST_CASE("sixteen ranks that share a card reverse the ranking of barriers") {
  test::need_simgrid();
  enum : std::uint8_t { doubling, tree, hierarchical };
  const auto on = [](const std::string& network, const std::string& setting = "card_numa=0") {
    return latencies({{"nodes", "8"}, {"network", network}, {"iterations", "4"}, {"set", setting}},
                     barrier_example);
  };
  const std::vector<double> infiniband = on("ib-ddr");
  CHECK(infiniband[tree] < infiniband[doubling]);
  CHECK(infiniband[hierarchical] < infiniband[tree]);

  const std::vector<double> quick_card = on("ib-ddr", "card_message_ns=20");
  CHECK(quick_card[doubling] < quick_card[tree]);

  const std::vector<double> tcp = on("tcp-1g");
  CHECK(tcp[doubling] == Approx(3 * 150).epsilon(0.15));
  CHECK(tcp[doubling] < tcp[tree]);
  CHECK(tcp[hierarchical] < tcp[doubling]);
}

TEST_CASE("explain names the bottleneck of a call between nodes") {
  test::need_simgrid();
  const auto [op, algorithm, network, bottleneck] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"barrier", "recursive_doubling", "ib-ddr", "the network cards, with"},
          {"barrier", "recursive_doubling", "tcp-1g", "the network, with"},
          {"bcast", "binomial", "tcp-1g", "the network, with"},
      }));
  const Explanation explanation = explain(resolve_on_nodes({{"nodes", "4"},
                                                            {"op", op},
                                                            {"bytes", "128K"},
                                                            {"iterations", "2"},
                                                            {"network", network},
                                                            {"algorithm", algorithm}},
                                                           barrier_example)
                                              .front());
  CHECK_THAT(describe(explanation), Contains("Bottleneck    " + bottleneck));
  double sum = 0;
  for (const Term& term : explanation.terms()) sum += term.us;
  CHECK(sum == Approx(explanation.result.measurement->latency_us));
}

TEST_CASE("quicksort slows only a split, and fragmented ids slow a dup too") {
  test::need_simgrid();
  const auto time_of = [](const std::string& op, int nodes, const std::string& sort,
                          const std::string& agreement) {
    return latencies({{"op", op},
                      {"nodes", std::to_string(nodes)},
                      {"iterations", "1"},
                      {"set", "sort=" + sort},
                      {"set", "context_id=" + agreement}},
                     split_example)
        .front();
  };
  // Each of 128 ranks makes 8128 comparisons in place of 448, at 4 cycles each.
  const MachineParameters machine = load_machine("xeon-e5-2690").parameters();
  const double cycles_per_us = 1000 * machine.clock_ghz * machine.relative_ipc;
  CHECK(time_of("comm_split", 8, "quicksort", "bitmask") -
            time_of("comm_split", 8, "mergesort", "bitmask") ==
        Approx((8128 - 448) * 4 / cycles_per_us).epsilon(0.05));
  const double dup = time_of("comm_dup", 4, "mergesort", "bitmask");
  CHECK(time_of("comm_dup", 4, "quicksort", "bitmask") == dup);
  CHECK(time_of("comm_dup", 4, "mergesort", "iterated") > 10 * dup);
}

TEST_CASE("churn fragments the ids for the nested communicators that follow") {
  test::need_simgrid();
  const std::vector<double> us = latencies({{"op", "comm_nest"},
                                            {"ranks", "16"},
                                            {"verify", "on"},
                                            {"iterations", "2"},
                                            {"set", "keys=random"},
                                            {"set", "context_id=iterated,highest"},
                                            {"set", "churn=0,24"}});
  CHECK(us[1] > 2 * us[0]);
  CHECK(us[3] == Approx(us[2]).epsilon(0.25));
}

TEST_CASE("ib-100g predicts the published measurements on two nodes within 15%") {
  test::need_simgrid();
  const std::optional<std::string> path = test::shared_file("measurements/two-nodes.csv");
  if (!path) return;
  const Registry registry = built_in_registry();
  Scenario options;
  options.set_option("iterations", {"4"});
  const Observations all = observations_of(import_results({*path}), options, registry);
  std::vector<Observation> rows;
  for (std::size_t row = 0; row < all.rows.size(); row += 5) rows.push_back(all.rows[row]);
  Resolver resolver(registry, Backend::simulated);
  const ErrorSummary error = scores_of(compare(rows, resolver, {})).back().error;
  CHECK(error.rows == std::ssize(rows));
  CHECK(error.median_pct <= 15);
}

TEST_CASE("a hierarchy that is forced on every barrier ends at its last level") {
  test::need_simgrid();
  CHECK(latencies({{"op", "barrier"},
                   {"nodes", "2"},
                   {"ppn", "14"},
                   {"iterations", "2"},
                   {"set", "barrier=hierarchical"}})
            .front() > 0);
}
