#include "shmsim/scenarios/cases/resolve.hpp"

#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/report/report.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

using Options = std::vector<std::pair<std::string, std::string>>;

void do_nothing(Comm& /*comm*/, const Call& /*call*/) {}

/// The built-in registry, with two more broadcasts: one that takes two ranks only, and one that
/// loses the data.
const Registry& extended_registry() {
  static const Registry extended = [] {
    Registry all = built_in_registry();
    all.add({Collective::bcast, "forgetful", "", do_nothing});
    all.add({Collective::bcast,
             "for_pairs",
             "",
             do_nothing,
             {},
             [](const Shape& shape, const Arguments&) -> std::optional<Refusal> {
               if (shape.ranks == 2) return std::nullopt;
               return Refusal{"needs two ranks", ""};
             }});
    return all;
  }();
  return extended;
}

Scenario scenario_of(const Options& options) {
  Scenario scenario;
  scenario.set_option("machine", {"xeon-6126"});
  scenario.set_option("bytes", {"8"});
  for (const auto& [key, list] : options) scenario.set_option(key, {list});
  return scenario;
}

std::vector<ResolvedCase> resolve(const Options& options, Backend backend = Backend::simulated) {
  return Resolver(extended_registry(), backend).resolve(scenario_of(options));
}

/// Each case as `MACHINE:RANKS`, and then the notes, a line each.
std::string ranks_and_notes(const Options& options, Backend backend = Backend::simulated) {
  Resolver resolver(extended_registry(), backend);
  std::string text;
  for (const ResolvedCase& resolved : resolver.resolve(scenario_of(options))) {
    CHECK(std::ssize(*resolved.placement) == resolved.asked.ranks);
    text += fmt::format("{}:{} ", resolved.asked.machine.text, resolved.asked.ranks);
  }
  for (const std::string& note : resolver.notes()) text += '\n' + note;
  return text;
}

}  // namespace

TEST_CASE("all ranks fill each machine under each placement") {
  const test::TemporaryDirectory directory;
  const std::string file = directory.write("r", "rank 1=a slot=3\n# two\nrank 0=a slot=5\n");
  CHECK(ranks_and_notes({{"ranks", "all"}, {"placement", "ppr:5:numa,file:" + file}}) ==
        "xeon-6126:10 xeon-6126:2 ");
  const auto [options, expected] = GENERATE(table<Options, std::string>({
      {{{"machine", "xeon-6126,xeon-e5-2690"}, {"ranks", "16,All"}},
       "xeon-6126:16 xeon-6126:24 xeon-e5-2690:16 "},
      {{{"machine", "xeon-e5-2690"}, {"ranks", "all"}, {"placement", "hwthread,socket:pe=3"}},
       "xeon-e5-2690:32 xeon-e5-2690:4 "},
      {{{"ranks", "all"}, {"placement", "hwthread"}, {"set", "smt=2,4"}},
       "xeon-6126:48 xeon-6126:96 "},
      {{{"ppn", "24,all,2"}}, "xeon-6126:24 xeon-6126:2 "},
  }));
  CHECK(ranks_and_notes(options) == expected);
}

TEST_CASE("all ranks of a native run are the host's cores, whatever is set") {
  const std::size_t cores = load_machine("host").topology().cores.size();
  const Options options{{"machine", "host"}, {"ranks", "all"}, {"set", "smt=8"}};
  CHECK(ranks_and_notes(options, Backend::native) ==
        fmt::format("host:{} \nmodel parameters have no effect on a native run", cores));
  CHECK(resolve(options, Backend::native)[0].machine->topology_settings().empty());
}

TEST_CASE("a sweep over several machines skips and counts the ranks that one cannot hold") {
  CHECK(ranks_and_notes({{"machine", "xeon-6126,graviton3"}, {"ranks", "24,25,64"}}) ==
        "xeon-6126:24 graviton3:24 graviton3:25 graviton3:64 \n"
        "skipped 2 cases on xeon-6126, which has no room for 2 rank counts: 25, 64");
  CHECK(ranks_and_notes(
            {{"machine", "xeon-6126,graviton3"}, {"ranks", "5"}, {"placement", "numa:pe=5"}}) ==
        "graviton3:5 \nskipped 1 case on xeon-6126, which has no room for 1 rank count: 5");
  CHECK(ranks_and_notes({{"set", "smt=1,2"}, {"ranks", "48"}}) ==
        "xeon-6126:48 \nskipped 1 case on xeon-6126 with smt=1, which has no room for 1 rank "
        "count: 48");
  CHECK_THAT(refusal_of([] { resolve({{"machine", "xeon-6126,graviton3"}, {"ranks", "2,65"}}); }),
             Contains("--ranks on graviton3: 65 ranks are more than"));
}

TEST_CASE("a note is said once for all the cases that it concerns") {
  CHECK_THAT(ranks_and_notes({{"nodes", "2"}, {"ranks", "2..24"}}),
             Catch::EndsWith(":24 \nwith 2, 3, ..., 24 ranks placed by core, not all 2 nodes are "
                             "used; see --placement node and --ppn"));
  CHECK_THAT(ranks_and_notes({{"machine", "xeon-6126,xeon-e5-2690,graviton3"},
                              {"ranks", "2,3"},
                              {"placement", "hwthread"}}),
             Catch::EndsWith(":3 \nhwthread is the same as core on xeon-6126, graviton3, with one "
                             "thread a core; --set smt=2 gives two"));
}

TEST_CASE("too few iterations to span a cycle of short calls get a note") {
  const auto said = [](const std::string& iterations, const std::string& bytes) {
    return ranks_and_notes({{"iterations", iterations}, {"bytes", bytes}});
  };
  CHECK_THAT(said("15", "4K"), Contains("with --iterations below 16"));
  CHECK(said("16", "4K") == "xeon-6126:2 ");
  CHECK(said("2", "8K") == "xeon-6126:2 ");
}

TEST_CASE("a smaller L3 slows only a call whose data no longer fit") {
  const auto cases = resolve(
      {{"machine", "epyc-7763"}, {"op", "bcast"}, {"bytes", "8,4M"}, {"set", "l3_bytes=64M,1M"}});
  REQUIRE(cases.size() == 4);
  CHECK(measure(cases[2]).latency_us == measure(cases[0]).latency_us);
  CHECK(measure(cases[3]).latency_us > 1.1 * measure(cases[1]).latency_us);
}

TEST_CASE("a setting goes to the model or to the library") {
  const auto cases = resolve({{"set", "line_same_l3_ns=10,20"}, {"set", "eager_limit=1K"}});
  REQUIRE(cases.size() == 2);
  CHECK(cases[0].machine->parameters().line_ns.l3 == 10);
  CHECK(cases[1].machine->parameters().line_ns.l3 == 20);
  CHECK(cases[1].machine->origin(*find_parameter("line_same_l3_ns")) == ParameterOrigin::user);
  CHECK(cases[0].library->messaging().eager_limit == 1024);
  CHECK(cases[0].library == cases[1].library);
}

TEST_CASE("all stands for each algorithm that applies") {
  const auto count = [](const std::string& ranks, const std::string& algorithm) {
    return std::ranges::count_if(
        resolve({{"op", "bcast"}, {"algorithm", "all"}, {"ranks", ranks}}),
        [&](const ResolvedCase& resolved) { return resolved.asked.algorithm.text == algorithm; });
  };
  CHECK(count("2..4", "forgetful") == 3);
  CHECK(count("2..4", "for_pairs") == 1);
  CHECK(count("2..4", "auto") == 0);

  const auto point_to_point = resolve({{"op", "pingpong"}, {"algorithm", "all"}});
  REQUIRE(point_to_point.size() == 1);
  CHECK(point_to_point[0].asked.algorithm.text == "auto");
}

TEST_CASE("bad input in any case is found before work starts") {
  const auto [options, message] = GENERATE(table<Options, std::string>({
      {{{"machine", "xeon-6126,xeon"}}, "--machine: unknown machine 'xeon'"},
      {{{"library", "shmsim,shmsin"}}, "--library: unknown library 'shmsin'"},
      {{{"ranks", "2..25"}}, "--ranks on xeon-6126: 25 ranks are more than the machine's 24"},
      {{{"placement", "core,cores:0+24"}}, "--placement on xeon-6126: core: '24' is not"},
      {{{"algorithm", "auto,rign"}}, "--algorithm: unknown allreduce algorithm 'rign'"},
      {{{"op", "pingpong"}, {"algorithm", "ring"}}, "--algorithm: pingpong has no algorithms"},
      {{{"op", "bcast"}, {"algorithm", "all,for_pairs"}, {"ranks", "3"}}, "needs two ranks"},
      {{{"root", "2"}}, "--root: 2 is not among the ranks"},
      {{{"set", "line_same_l3_ns=0"}}, "--set: line_same_l3_ns: 0 is not from 1"},
      {{{"set", "line_same_l3_ns=fast"}}, "--set: line_same_l3_ns: 'fast' is not a finite number"},
      {{{"set", "lines_same_l3_ns=5"}}, "did you mean the model parameter 'line_same_l3_ns'?"},
      {{{"set", "l3_byts=1M"}}, "did you mean the model parameter 'l3_bytes'?"},
      {{{"set", "smt=9"}}, "--set: smt: '9' is not a whole number from 1 to 8"},
      {{{"ranks", "all"}, {"nodes", "16384"}}, "all of 16384 nodes are more than the 131072"},
      {{{"ranks", "all"}, {"placement", "socket:pe=13"}}, "places no rank"},
      {{{"ranks", "all"}, {"placement", "ppr:25:node"}}, "more than fits on one node"},
      {{{"set", "eager_limt=5"}}, "did you mean 'eager_limit'?"},
      {{{"set", "queue=nothing"}}, "unknown queue 'nothing'"},
      {{{"machine", "epyc-7h12"},
        {"op", "alltoall"},
        {"ranks", "128"},
        {"bytes", "1G"},
        {"verify", "on"}},
       "MiB of real payload"},
  }));
  CHECK_THAT(refusal_of([&typed = options] { resolve(typed); }), Contains(message));
}

TEST_CASE("a step that cannot take its group is refused before work starts") {
  using Row = std::tuple<std::string, std::string, std::string, std::string>;
  const auto [op, algorithm, ranks, message] = GENERATE(values<Row>({
      {"barrier", "hierarchical:across=two_proc", "9", "across=two_proc gets 3 ranks"},
      {"alltoall", "hierarchical:across=two_proc", "9", "across=two_proc gets 3 ranks"},
      {"alltoall", "hierarchical:across=two_proc", "7", ""},  // Unequal groups fall back.
      {"barrier", "hierarchical:within=two_proc", "5", "within=two_proc gets 3 ranks"},
      {"allreduce", "hierarchical:back=for_pairs", "6", "back=for_pairs gets 3 ranks"},
      {"barrier", "hierarchical:by=none:across=hierarchical/across=two_proc", "9", "gets 3 ranks"},
      {"barrier", "hierarchical:across=two_proc", "6", ""},
      {"barrier", "hierarchical:within=two_proc", "2", ""},
  }));
  const Options options{{"machine", "synthetic:pack:3 numa:1 l3:1 core:3 pu:1"},
                        {"op", op},
                        {"algorithm", algorithm},
                        {"ranks", ranks}};
  if (message.empty()) {
    CHECK(measure(resolve(options).front()).latency_us > 0);
  } else {
    CHECK_THAT(refusal_of([&] { resolve(options); }), Contains(message));
  }
}

TEST_CASE("paths in a scenario are relative to it") {
  const test::TemporaryDirectory directory;
  directory.write("node.toml", "[topology]\nsynthetic = 'core:6 pu:1'");
  directory.write("a,b.ranks", "rank 0=n slot=5\nrank 1=n slot=3");
  Scenario scenario;
  scenario.read_file(
      directory.write("s.toml", "machine = 'node.toml'\nplacement = 'file:a,b.ranks'"));
  const ResolvedCase resolved =
      Resolver(extended_registry(), Backend::simulated).resolve(scenario).front();
  CHECK(resolved.asked.machine.text == "node.toml");
  CHECK(resolved.placement->front().core == 5);
}

TEST_CASE("a library file's own overhead overrides the one fitted to the machine") {
  const test::TemporaryDirectory directory;
  const std::string file =
      directory.write("l.toml", "include = 'openmpi-4.1-ucx'\n[settings]\nsend_cycles = 7");
  const Overheads own = resolve({{"library", file}})[0].library->messaging().overheads;
  const Overheads fitted =
      resolve({{"library", "openmpi-4.1-ucx"}})[0].library->messaging().overheads;
  CHECK(own.send.count == 7);
  CHECK(own.receive.count == fitted.receive.count);
}

TEST_CASE("a fault in a file is blamed on the file, whatever else is set") {
  const test::TemporaryDirectory directory;
  const auto [key, text, message] = GENERATE(table<std::string, std::string, std::string>({
      {"library", "include = 'shmsim'\n[settings]\nslots = 3", "f.toml:3: slots: slots is 3"},
      {"machine", "topology.synthetic = 'pu:2'\noverheads.shmsim.send_cycles = 1e9",
       "f.toml: send_cycles: 1000000000 is not from 0"},
      {"network", "link_ns = 5", "f.toml:1: link_ns belongs in the table of its origin"},
      {"network", "fitted.link_ns = 5\nuser.link_ns = 6", "f.toml:2: link_ns is given twice"},
  }));
  const Options options{{key, directory.write("f.toml", text)}, {"set", "cma=off"}};
  CHECK_THAT(refusal_of([&] { resolve(options); }),
             Catch::StartsWith("--" + key) && Contains(message));
}

TEST_CASE("a key among the settings is told where it belongs") {
  CHECK_THAT(refusal_of([] { resolve({{"set", "ranks=4"}}); }),
             Contains("ranks is no setting; give --ranks, or in a file put it above [set]"));
}

TEST_CASE("a native run is on the host, and may oversubscribe it") {
  Resolver resolver(extended_registry(), Backend::native);
  const auto cases = resolver.resolve(scenario_of({{"ranks", "4096"}}));
  REQUIRE(cases.size() == 1);
  CHECK(cases[0].asked.machine.text == "host");
  CHECK(oversubscribed(*cases[0].placement));
  CHECK(resolver.notes() ==
        std::vector<std::string>{"a native run is on this host, not on xeon-6126"});
}

TEST_CASE("a case with a wrong result fails alone") {
  const Backend backend = GENERATE(Backend::simulated, Backend::native);
  const Options options{
      {"op", "bcast"}, {"algorithm", "forgetful,auto"}, {"verify", "on"}, {"iterations", "2"}};
  const std::vector<Result> results = sweep(resolve(options, backend), {});
  REQUIRE(results.size() == 2);
  CHECK_FALSE(results[0].measurement);
  REQUIRE(results[1].measurement);
  CHECK(results[1].measurement->verified);

  const Report report = report_of(results, Format::csv);
  CHECK_THAT(report.output, Contains(",forgetful,float,1,2,core,8,,,,") && Contains("failed: "));
  REQUIRE(report.failures.size() == 2);
  CHECK_THAT(report.failures[0], Contains("algorithm=forgetful") && Contains(results[0].failure));
  CHECK(report.failures[1] == "1 of 2 cases failed");
}

TEST_CASE("a worker reports just what this process would measure") {
  const auto cases = resolve({{"ranks", "3"}, {"bytes", "8,64K"}});
  for (const Result& result : sweep(cases, {.workers = 2})) {
    const Measurement here = measure(result.resolved);
    REQUIRE(result.measurement);
    CHECK(result.measurement->latency_us == here.latency_us);
    CHECK(result.measurement->max_us == here.max_us);
    CHECK(result.measurement->ran == here.ran);
    CHECK(result.measurement->protocol == here.protocol);
  }
}
